package table

import (
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// Bucket says that a column has no NULL, and that Iceberg hashes each of its values to Number out of Count.
type Bucket struct {
	Column        int
	Type          value.Type
	Number, Count int
}

// Buckets are those that some rows lie in.
type Buckets []Bucket

// Under leaves out a bucket that a layout replaces with another count.
func (b Buckets) Under(spec layout.Spec, columns schema.Schema) Buckets {
	if spec.Kind != layout.Bucket {
		return b
	}
	key, err := columns.Key(spec.Columns[0])
	return slices.DeleteFunc(slices.Clone(b), func(each Bucket) bool { return err == nil && each.Column == key && each.Count != spec.Buckets })
}

// PlanCopy says that a rewrite will go to a plain folder, where no engine knows of buckets.
func (s *Snapshot) PlanCopy() {
	for i := range s.Files {
		s.Files[i].KeptBuckets = nil
	}
}

// Package layout says where each row goes: the notation that people read and type, and the saved
// function from a row to its place.
package layout

import "floorplan/internal/schema"

// Kind is a family of layouts.
type Kind string

// The kinds.
const (
	None    Kind = "none"
	Sort    Kind = "sort"
	ZOrder  Kind = "zorder"
	Hilbert Kind = "hilbert"
	Bucket  Kind = "bucket"
	Learned Kind = "learned"
)

// Grain is the period of a time partition.
type Grain string

// The grains, in UTC. Weeks start on Monday.
const (
	Identity Grain = "" // each value is a partition
	Hour     Grain = "hour"
	Day      Grain = "day"
	Week     Grain = "week"
	Month    Grain = "month"
	Year     Grain = "year"
)

// Grains lists the periods, shortest first.
var Grains = []Grain{Hour, Day, Week, Month, Year}

// Partition keeps rows of different periods or values in different files.
type Partition struct {
	Column schema.Path
	Grain  Grain
	// Width, when not zero, partitions an integer column into ranges of that many values.
	Width int64
}

// Spec is a layout as people write it: partition(day(ts)) sort(a, b).
type Spec struct {
	Partition *Partition
	Kind      Kind
	Columns   []schema.Path
	Buckets   int
}

func (s Spec) curved() bool { return (s.Kind == ZOrder || s.Kind == Hilbert) && len(s.Columns) > 1 }

// Fitted lists the columns whose quantiles the layout needs before it can place a row.
func (s Spec) Fitted() []schema.Path {
	if s.curved() {
		return s.Columns
	}
	return nil
}

// Named lists the columns that the spec names.
func (s Spec) Named() []schema.Path {
	if s.Partition == nil {
		return s.Columns
	}
	return append([]schema.Path{s.Partition.Column}, s.Columns...)
}

package iceberg

import (
	"fmt"
	"slices"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/layout"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Summary keys that hold "BEFORE AFTER": the ids of a default that the commit changed.
const (
	specChangeKey  = "floorplan.partition-spec"
	orderChangeKey = "floorplan.sort-order"
)

// shape is the part of a layout that Iceberg can express. A curve or a tree has no sort order.
type shape struct {
	order []icetable.SortField
	// fields are to join the partition spec.
	fields []newField
}

type newField struct {
	column    schema.Column
	transform ice.Transform
}

func (f newField) is(field ice.PartitionField) bool {
	return field.SourceID() == f.column.FieldID && field.Transform.Equals(f.transform)
}

// supersedes reports whether a spec's field must give way: a column has one period, and one bucket count.
func (f newField) supersedes(field ice.PartitionField) bool {
	return field.SourceID() == f.column.FieldID && family(field.Transform) == family(f.transform) && !f.is(field)
}

func family(transform ice.Transform) string {
	if _, period := transform.(ice.TimeTransform); period {
		return "period"
	}
	return fmt.Sprintf("%T", transform)
}

func shapeOf(s *state, intent table.Intent) (shape, error) {
	var wanted shape
	keys := make([]schema.Column, len(intent.Layout.Columns))
	for k, path := range intent.Layout.Columns {
		i, err := s.columns.Key(path)
		if err != nil {
			return shape{}, err
		}
		keys[k] = s.columns[i]
		if intent.Layout.Kind == layout.Sort {
			wanted.order = append(wanted.order, icetable.SortField{
				SourceIDs: []int{keys[k].FieldID}, Transform: ice.IdentityTransform{}, Direction: icetable.SortASC, NullOrder: icetable.NullsLast,
			})
		}
	}
	if partition := intent.Layout.Partition; partition != nil && intent.Repartition {
		i, err := s.columns.Key(partition.Column)
		if err != nil {
			return shape{}, err
		}
		transform, err := transformOf(*partition)
		if err != nil {
			return shape{}, err
		}
		wanted.fields = append(wanted.fields, newField{s.columns[i], transform})
	}
	if intent.Layout.Kind == layout.Bucket {
		bucket := newField{keys[0], ice.BucketTransform{NumBuckets: intent.Layout.Buckets}}
		if !intent.Repartition && !slices.ContainsFunc(fieldsOf(s.Spec()), bucket.is) {
			return shape{}, fmt.Errorf("engines see Iceberg's buckets only in the partition spec, so buckets outside it are %w: pass --repartition to change the spec", table.ErrUnsupported)
		}
		wanted.fields = append(wanted.fields, bucket)
	}
	return wanted, nil
}

func transformOf(partition layout.Partition) (ice.Transform, error) {
	switch {
	case partition.Width != 0:
		return ice.ParseTransform(fmt.Sprintf("truncate[%d]", partition.Width))
	case partition.Grain == layout.Identity:
		return ice.IdentityTransform{}, nil
	case partition.Grain == layout.Week:
		return nil, fmt.Errorf("a partition by week is %w by Iceberg: choose day or month, or leave the spec as it is", table.ErrUnsupported)
	}
	return ice.ParseTransform(string(partition.Grain))
}

func fieldsOf(spec ice.PartitionSpec) []ice.PartitionField {
	fields := make([]ice.PartitionField, spec.NumFields())
	for i := range fields {
		fields[i] = spec.Field(i)
	}
	return fields
}

// impose makes the shape the table's, where it is not yet, and gives the metadata that results.
func (s shape) impose(d *draft) (icetable.Metadata, error) {
	before := d.now.Metadata()
	if err := s.imposeOrder(d.tx, before); err != nil {
		return nil, err
	}
	if err := s.imposeSpec(d.tx, fieldsOf(before.PartitionSpec())); err != nil {
		return nil, err
	}
	staged, err := d.tx.StagedTable()
	if err != nil {
		return nil, err
	}
	after := staged.Metadata()
	for key, ids := range map[string][2]int{
		specChangeKey:  {before.DefaultPartitionSpec(), after.DefaultPartitionSpec()},
		orderChangeKey: {before.DefaultSortOrder(), after.DefaultSortOrder()},
	} {
		if ids[0] != ids[1] {
			d.summary[key] = fmt.Sprint(ids[0], ids[1])
		}
	}
	return after, nil
}

func (s shape) imposeOrder(tx *icetable.Transaction, before icetable.Metadata) error {
	if s.order == nil {
		return nil
	}
	id := icetable.InitialSortOrderID
	for _, known := range before.SortOrders() {
		id = max(id, known.OrderID()+1)
	}
	order, err := icetable.NewSortOrder(id, s.order)
	if err != nil {
		return err
	}
	return tx.ReplaceSortOrder(order)
}

func (s shape) imposeSpec(tx *icetable.Transaction, fields []ice.PartitionField) error {
	missing := slices.DeleteFunc(slices.Clone(s.fields), func(f newField) bool { return slices.ContainsFunc(fields, f.is) })
	if len(missing) == 0 {
		return nil
	}
	update := tx.UpdateSpec(true)
	for _, wanted := range missing {
		if i := slices.IndexFunc(fields, wanted.supersedes); i >= 0 {
			update.RemoveField(fields[i].Name)
		}
		update.AddField(wanted.column.Name(), wanted.transform, "")
	}
	return update.Commit()
}

// partitionOf puts a new file in the table's spec if its value for each field is known, from the
// layout or from the files that it replaces, and otherwise in theirs.
func (s shape) partitionOf(read *state, current ice.PartitionSpec, file *newFile) (ice.PartitionSpec, map[int]any, error) {
	like, found := read.files[file.Place.Like.Location]
	if !found {
		return current, nil, fmt.Errorf("%s belongs to no partition of the snapshot that was read", file.Location)
	}
	spec, inherited := read.specs[like.File.SpecID()], like.File.Partition()
	tuple := map[int]any{}
	for _, field := range current.Fields() {
		held, known := inherited[field.FieldID]
		if _, void := field.Transform.(ice.VoidTransform); void {
			held = nil
		} else if i := slices.IndexFunc(s.fields, func(f newField) bool { return f.is(field) }); i >= 0 {
			var err error
			if held, err = s.fields[i].valueFor(read, file); err != nil {
				return current, nil, err
			}
		} else if !known {
			return spec, inherited, checkPartition(read, spec, inherited, file)
		}
		tuple[field.FieldID] = held
	}
	return current, tuple, checkPartition(read, current, tuple, file)
}

func (f newField) valueFor(read *state, file *newFile) (any, error) {
	if _, bucket := f.transform.(ice.BucketTransform); !bucket {
		return transformed(f.transform, read.types[f.column.FieldID], file.Place.Period)
	}
	if file.bounds[indexOf(read.columns, f.column.FieldID)].OnlyNulls {
		return nil, nil
	}
	return int32(file.Place.Bucket), nil
}

func transformed(transform ice.Transform, t ice.Type, v value.Value) (any, error) {
	if v == value.Null {
		return nil, nil
	}
	literal, err := ice.LiteralFromBytes(t, encode(typeOf(t), v))
	if err != nil {
		return nil, err
	}
	result := transform.Apply(ice.Optional[ice.Literal]{Val: literal, Valid: true})
	if !result.Valid {
		return nil, fmt.Errorf("%s cannot be applied to a %s", transform, t)
	}
	return result.Val.Any(), nil
}

// checkPartition refuses a file whose footer contradicts its partition: queries would miss its rows.
func checkPartition(read *state, spec ice.PartitionSpec, tuple map[int]any, file *newFile) error {
	for _, field := range spec.Fields() {
		i := indexOf(read.columns, field.SourceID())
		if i < 0 {
			continue
		}
		t, actual, held := read.columns[i].Type, file.bounds[i], tuple[field.FieldID]
		claimed := provenBy(field.Transform, t, held)
		wrong := claimed.OnlyNulls && actual.Known || claimed.NoNulls && actual.OnlyNulls
		// A footer may cut the bounds of long values short, so only narrow ones are compared.
		if actual.Known && !t.Wide() {
			wrong = wrong || claimed.Known && (actual.Min.Less(claimed.Min) || claimed.Max.Less(actual.Max))
			if _, bucket := field.Transform.(ice.BucketTransform); bucket {
				hashed, err := transformed(field.Transform, read.types[field.SourceID()], actual.Min)
				wrong = wrong || err != nil || fmt.Sprint(hashed) != fmt.Sprint(held)
			}
		}
		if wrong {
			return fmt.Errorf("%s holds rows outside its partition %s, so it was not committed", file.Location, field.Name)
		}
	}
	return nil
}

package iceberg

import (
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"

	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// leaves lists a schema's primitive fields under the paths that Parquet gives them.
func leaves(s *ice.Schema, mapping ice.NameMapping) schema.Schema {
	return leavesOf(branch{stored: []schema.Path{nil}}, s.Fields(), mapping)
}

// branch is the way down to a field.
type branch struct {
	path schema.Path
	// stored lists every path that the field may have in a file without ids.
	stored   []schema.Path
	ids      []int
	repeated bool
}

func (b branch) descend(id int, name string, storedNames ...string) branch {
	next := branch{path: append(slices.Clip(b.path), name), ids: append(slices.Clip(b.ids), id), repeated: b.repeated}
	for _, parent := range b.stored {
		for _, stored := range storedNames {
			next.stored = append(next.stored, append(slices.Clip(parent), stored))
		}
	}
	return next
}

func leavesOf(parent branch, fields []ice.NestedField, mapping []ice.MappedField) schema.Schema {
	var columns schema.Schema
	for _, field := range fields {
		names, within := mappedNames(field, mapping)
		at := parent.descend(field.ID, field.Name, names...)
		switch nested := field.Type.(type) {
		case *ice.StructType:
			columns = append(columns, leavesOf(at, nested.Fields(), within)...)
		case *ice.ListType:
			at.repeated = true
			columns = append(columns, leavesOf(at.descend(0, "list", "list"), nested.Fields(), within)...)
		case *ice.MapType:
			at.repeated = true
			columns = append(columns, leavesOf(at.descend(0, "key_value", "key_value"), nested.Fields(), within)...)
		default:
			columns = append(columns, schema.Column{
				Path: at.path, Type: typeOf(field.Type), Repeated: at.repeated, FieldID: field.ID,
				Stored: at.stored[0], Aliases: at.stored[1:], GroupIDs: parent.ids,
			})
		}
	}
	return columns
}

// mappedNames is what files without ids may call a field, its own name first if that is among
// them, and the mapping of the fields within it.
func mappedNames(field ice.NestedField, mapping []ice.MappedField) ([]string, []ice.MappedField) {
	for _, mapped := range mapping {
		if mapped.FieldID != nil && *mapped.FieldID == field.ID && len(mapped.Names) > 0 {
			own := max(slices.Index(mapped.Names, field.Name), 0)
			return slices.Concat(mapped.Names[own:], mapped.Names[:own]), mapped.Fields
		}
	}
	return []string{field.Name}, nil
}

func typeOf(t ice.Type) value.Type {
	switch t := t.(type) {
	case ice.BooleanType:
		return value.Type{Kind: value.Bool}
	case ice.Int32Type:
		return value.Type{Kind: value.Int, Bits: 32}
	case ice.Int64Type:
		return value.Type{Kind: value.Int, Bits: 64}
	case ice.Float32Type:
		return value.Type{Kind: value.Float, Bits: 32}
	case ice.Float64Type:
		return value.Type{Kind: value.Float, Bits: 64}
	case ice.DecimalType:
		return value.Type{Kind: value.Decimal, Precision: t.Precision(), Scale: t.Scale()}
	case ice.DateType:
		return value.Type{Kind: value.Date}
	case ice.TimeType:
		return value.Type{Kind: value.Time, Unit: time.Microsecond}
	case ice.TimestampType:
		return value.Type{Kind: value.Timestamp, Unit: time.Microsecond}
	case ice.TimestampTzType:
		return value.Type{Kind: value.Timestamp, Unit: time.Microsecond, Zoned: true}
	case ice.TimestampNsType:
		return value.Type{Kind: value.Timestamp, Unit: time.Nanosecond}
	case ice.TimestampTzNsType:
		return value.Type{Kind: value.Timestamp, Unit: time.Nanosecond, Zoned: true}
	case ice.StringType:
		return value.Type{Kind: value.String}
	case ice.UUIDType:
		return value.Type{Kind: value.UUID}
	case ice.BinaryType, ice.FixedType:
		return value.Type{Kind: value.Binary}
	}
	return value.Type{Kind: value.Opaque}
}

// indexOf finds the column with a field id, or gives -1.
func indexOf(columns schema.Schema, fieldID int) int {
	return slices.IndexFunc(columns, func(c schema.Column) bool { return c.FieldID == fieldID })
}

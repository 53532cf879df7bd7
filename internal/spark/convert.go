package spark

import (
	"fmt"
	"slices"

	"floorplan/internal/pq"
	"floorplan/internal/value"
)

// conversion reads a file's fields as the table's. Spark knows nothing of the table, so renamed,
// added and widened columns are spelt out for it.
type conversion struct {
	// constants stand in for columns that the file lacks.
	constants map[int]value.Value
}

// member finds the field that holds the same columns as want, and converts it.
func (c conversion) member(want pq.Field, have []pq.Field, refer func(name string) string) (string, error) {
	i := slices.IndexFunc(have, func(f pq.Field) bool {
		return slices.ContainsFunc(f.Columns, func(column int) bool { return slices.Contains(want.Columns, column) })
	})
	if i >= 0 {
		return c.convert(want, have[i], refer(have[i].Name))
	}
	absent := fmt.Sprintf("CAST(NULL AS %s)", typeOf(want))
	if want.Form == pq.Leaf {
		if v, given := c.constants[want.Columns[0]]; given {
			// The test is never true. It keeps Spark from writing the column as required.
			absent = fmt.Sprintf("IF(_metadata.row_index < 0, NULL, %s)", constant(want.Type.Value, v))
		}
	}
	return require(want, absent), nil
}

func (c conversion) convert(want, have pq.Field, x string) (string, error) {
	if want.Form != have.Form || want.Form == pq.Map && typeOf(want.Fields[0]) != typeOf(have.Fields[0]) {
		return "", refuse("column %q is nested in different ways in different files", want.Name)
	}
	var converted string
	var err error
	switch want.Form {
	case pq.Struct:
		members := make([]string, len(want.Fields))
		for i, member := range want.Fields {
			if members[i], err = c.member(member, have.Fields, within(x)); err != nil {
				return "", err
			}
			members[i] = text(member.Name) + ", " + members[i]
		}
		if converted = "named_struct(" + join(members) + ")"; want.Required {
			return converted, nil
		}
		return fmt.Sprintf("IF(%s IS NULL, NULL, %s)", x, converted), nil
	case pq.List:
		converted, err = c.convert(want.Fields[0], have.Fields[0], "item")
		converted = fmt.Sprintf("transform(%s, item -> %s)", x, converted)
	case pq.Map:
		converted, err = c.convert(want.Fields[1], have.Fields[1], "item")
		converted = fmt.Sprintf("transform_values(%s, (key, item) -> %s)", x, converted)
	default:
		if converted = x; typeOf(want) != typeOf(have) {
			converted = fmt.Sprintf("CAST(%s AS %s)", x, typeOf(want))
		}
	}
	return require(want, converted), err
}

// within refers to the fields of a struct.
func within(x string) func(name string) string {
	return func(name string) string { return x + "[" + text(name) + "]" }
}

// require shows Spark that a required field is never NULL, for it writes all others as optional.
func require(f pq.Field, x string) string {
	if !f.Required {
		return x
	}
	var unreached string
	switch f.Form {
	case pq.List:
		unreached = "array()"
	case pq.Map:
		unreached = "map()"
	case pq.Struct:
		return x
	default:
		zero := value.OfInt(0)
		if f.Type.Value.Wide() {
			zero, _ = f.Type.Value.Parse("00") // a text, a binary and a decimal alike
		}
		unreached = constant(f.Type.Value, zero)
	}
	return fmt.Sprintf("coalesce(%s, raise_error('a required column holds NULL'), %s)", x, unreached)
}

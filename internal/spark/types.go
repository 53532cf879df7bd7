package spark

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

const maxDecimalDigits = 38

// refuse says what Spark cannot do.
func refuse(format string, args ...any) error {
	return fmt.Errorf("%w on Spark: %s. Rewrite the table without Spark", table.ErrUnsupported, fmt.Sprintf(format, args...))
}

// leafType is the type that Spark reads a leaf as, or "" if it cannot. Its SQL and its JSON schemas both take these names.
func leafType(t value.Type) string {
	integers := map[int]string{8: "byte", 16: "short", 32: "integer", 64: "long", 128: "decimal(20,0)"}
	switch t.Kind {
	case value.Bool, value.Date, value.String, value.Binary:
		return string(t.Kind)
	case value.Int:
		return integers[t.Bits]
	case value.Uint:
		return integers[2*t.Bits]
	case value.Float:
		return map[int]string{32: "float", 64: "double"}[t.Bits]
	case value.Decimal:
		if t.Precision <= maxDecimalDigits {
			return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
		}
	case value.Timestamp:
		if t.Unit != time.Nanosecond {
			return map[bool]string{true: "timestamp", false: "timestamp_ntz"}[t.Zoned]
		}
	}
	return ""
}

// typeOf declares a field's type.
func typeOf(f pq.Field) string {
	switch f.Form {
	case pq.Struct:
		return "STRUCT<" + list(f.Fields, declare) + ">"
	case pq.List:
		return "ARRAY<" + typeOf(f.Fields[0]) + ">"
	case pq.Map:
		return "MAP<" + list(f.Fields, typeOf) + ">"
	}
	if int96(f) {
		return "timestamp"
	}
	return leafType(f.Type.Value)
}

func declare(f pq.Field) string { return name(f.Name) + " " + typeOf(f) }

func int96(f pq.Field) bool { return f.Form == pq.Leaf && f.Type.Physical == format.Int96 }

// walk visits fields and all within them, until one gives an error.
func walk(fields []pq.Field, visit func(f pq.Field, path string) error) error {
	for _, f := range fields {
		err := visit(f, f.Name)
		if err == nil {
			err = walk(f.Fields, func(inner pq.Field, path string) error { return visit(inner, f.Name+"."+path) })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func readable(f pq.Field, path string) error {
	switch {
	case f.Form == pq.Other:
		return refuse("column %q is a variant or a legacy list", path)
	case f.Form == pq.Leaf && typeOf(f) == "":
		return refuse("column %q has the type %s, which Spark lacks", path, describe(f))
	}
	return nil
}

// writable refuses a field that Spark would write as another.
func writable(f pq.Field, path string) error {
	t := f.Type.Value
	switch {
	case f.Columns == nil:
		return refuse("the files have a column %q that the table's schema lacks", path)
	case f.Form != pq.Leaf:
	case f.Marked, t.Kind == value.Uint, t.Kind == value.Binary && f.Type.Physical != format.ByteArray,
		t.Unit == time.Millisecond && !t.Zoned:
		return refuse("column %q has the type %s, which Spark would change", path, describe(f))
	}
	return readable(f, path)
}

func hasIDs(fields []pq.Field) bool {
	return slices.ContainsFunc(fields, func(f pq.Field) bool { return f.ID != 0 || hasIDs(f.Fields) })
}

// vetIDs refuses what Spark cannot write together with field ids.
func vetIDs(fields []pq.Field) error {
	if !hasIDs(fields) {
		return nil
	}
	return walk(fields, func(f pq.Field, path string) error {
		switch {
		case (f.Form == pq.List || f.Form == pq.Map) && f.Fields[0].ID != 0:
			return refuse("column %q is a list or a map with field ids inside, which Spark cannot write", path)
		case f.Form == pq.Struct && !f.Required && slices.ContainsFunc(f.Fields, func(f pq.Field) bool { return f.Required }):
			return refuse("column %q is an optional struct with a required field, which Spark cannot write with field ids", path)
		}
		return nil
	})
}

func describe(f pq.Field) string {
	switch t := f.Type.Value; {
	case f.Marked:
		return "JSON, BSON or enum"
	case t.Kind == value.Binary:
		return "fixed-length binary"
	case t.Unit != 0:
		return fmt.Sprintf("%s in units of %s", t, t.Unit)
	default:
		return t.String()
	}
}

// timestampSetting finds the one way in which Spark is to write all instants.
func timestampSetting(fields []pq.Field) (string, error) {
	var settings []string
	err := walk(fields, func(f pq.Field, path string) error {
		switch {
		case int96(f):
			settings = append(settings, "INT96")
		case f.Form == pq.Leaf && f.Type.Value.Zoned && f.Type.Value.Unit == time.Millisecond:
			settings = append(settings, "TIMESTAMP_MILLIS")
		case f.Form == pq.Leaf && f.Type.Value.Zoned:
			settings = append(settings, "TIMESTAMP_MICROS")
		}
		if settings = slices.Compact(settings); len(settings) > 1 {
			return refuse("column %q is stored unlike an earlier timestamp, and Spark writes them all alike", path)
		}
		return nil
	})
	return append(settings, "TIMESTAMP_MICROS")[0], err
}

// sameFields reports whether an engine would see no difference. Writers name the insides of lists
// and maps as they like, and store a decimal in any of several ways.
func sameFields(a, b []pq.Field, named bool) bool {
	return slices.EqualFunc(a, b, func(a, b pq.Field) bool {
		return (!named || a.Name == b.Name) && a.ID == b.ID && a.Required == b.Required && a.Form == b.Form &&
			a.Type.Value == b.Type.Value && int96(a) == int96(b) && sameFields(a.Fields, b.Fields, a.Form == pq.Struct)
	})
}

// jsonSchema writes a type as Spark's JSON, the only notation in which SQL can give fields their ids.
func jsonSchema(f pq.Field) string {
	switch f.Form {
	case pq.Struct:
		return `{"type":"struct","fields":[` + list(f.Fields, jsonField) + `]}`
	case pq.List:
		return fmt.Sprintf(`{"type":"array","containsNull":true,"elementType":%s}`, jsonSchema(f.Fields[0]))
	case pq.Map:
		return fmt.Sprintf(`{"type":"map","valueContainsNull":true,"keyType":%s,"valueType":%s}`, jsonSchema(f.Fields[0]), jsonSchema(f.Fields[1]))
	}
	return `"` + typeOf(f) + `"`
}

func jsonField(f pq.Field) string {
	quoted, _ := json.Marshal(f.Name) // a string always encodes
	metadata := ""
	if f.ID != 0 {
		metadata = fmt.Sprintf(`"parquet.field.id":%d`, f.ID)
	}
	return fmt.Sprintf(`{"name":%s,"nullable":true,"metadata":{%s},"type":%s}`, quoted, metadata, jsonSchema(f))
}

package catalog

import (
	"slices"
	"strings"
	"time"

	"github.com/sqlc-dev/zetajones/ast"
	"github.com/sqlc-dev/zetajones/parser"

	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// scalar is what BigQuery's manual says of one type.
type scalar struct {
	value value.Type
	// bytes is the logical size of a value. Where that varies, it is a typical one.
	bytes    float64
	varies   bool
	clusters bool
}

var opaque = value.Type{Kind: value.Opaque}

var scalars = map[string]scalar{
	"BOOL":       {value: value.Type{Kind: value.Bool}, bytes: 1, clusters: true},
	"INT64":      {value: value.Type{Kind: value.Int, Bits: 64}, bytes: 8, clusters: true},
	"FLOAT64":    {value: value.Type{Kind: value.Float, Bits: 64}, bytes: 8},
	"NUMERIC":    {value: value.Type{Kind: value.Decimal, Precision: 38, Scale: 9}, bytes: 16, clusters: true},
	"BIGNUMERIC": {value: value.Type{Kind: value.Decimal, Precision: 76, Scale: 38}, bytes: 32, clusters: true},
	"DATE":       {value: value.Type{Kind: value.Date}, bytes: 8, clusters: true},
	"TIME":       {value: value.Type{Kind: value.Time, Unit: time.Microsecond}, bytes: 8},
	"DATETIME":   {value: value.Type{Kind: value.Timestamp, Unit: time.Microsecond}, bytes: 8, clusters: true},
	"TIMESTAMP":  {value: value.Type{Kind: value.Timestamp, Unit: time.Microsecond, Zoned: true}, bytes: 8, clusters: true},
	"STRING":     {value: value.Type{Kind: value.String}, bytes: 24, varies: true, clusters: true},
	"BYTES":      {value: value.Type{Kind: value.Binary}, bytes: 34, varies: true},
	"INTERVAL":   {value: opaque, bytes: 16},
	"RANGE":      {value: opaque, bytes: 16, clusters: true},
	"GEOGRAPHY":  {value: opaque, bytes: 40, varies: true, clusters: true},
	"JSON":       {value: opaque, bytes: 200, varies: true},
}

var aliases = map[string]string{
	"BOOLEAN": "BOOL", "INTEGER": "INT64", "INT": "INT64", "BIGINT": "INT64", "SMALLINT": "INT64",
	"FLOAT": "FLOAT64", "DECIMAL": "NUMERIC", "BIGDECIMAL": "BIGNUMERIC",
}

// Base is the column's type without parameters, by its standard name: STRING for string(10).
func (c Column) Base() string { return baseOf(c.Type) }

func baseOf(typ string) string {
	if at := strings.IndexAny(typ, "(< "); at >= 0 {
		typ = typ[:at]
	}
	typ = strings.ToUpper(typ)
	if standard, ok := aliases[typ]; ok {
		return standard
	}
	return typ
}

// Leaf is a scalar within a column, with the logical bytes that it takes in each row.
type Leaf struct {
	schema.Column
	Bytes float64
	// Guessed says that Bytes is only typical, because values or arrays vary in length.
	Guessed bool
}

// Leaves lists the table's scalars, in the order of its Schema.
func (t *Table) Leaves() []Leaf {
	var leaves []Leaf
	for _, c := range t.Columns {
		text := strings.ReplaceAll(c.Type, " NOT NULL", "")
		node, err := parser.ParseType(text)
		if err != nil {
			leaves = append(leaves, leafOf(text, schema.Path{c.Name}, false))
			continue
		}
		leaves = appendLeaves(leaves, text, node, schema.Path{c.Name}, false)
	}
	if t.Today.Partition.Column == IngestionTime {
		for _, c := range pseudocolumns {
			leaves = append(leaves, Leaf{Column: leafOf(c.Type, schema.Path{c.Name}, false).Column})
		}
	}
	return leaves
}

func appendLeaves(leaves []Leaf, text string, node ast.Node, path schema.Path, repeated bool) []Leaf {
	switch typ := node.(type) {
	case *ast.ArrayType:
		return appendLeaves(leaves, text, typ.ElementType, path, true)
	case *ast.StructType:
		for _, field := range typ.Fields {
			if field.Name != nil {
				leaves = appendLeaves(leaves, text, field.Type, append(slices.Clip(path), field.Name.Name), repeated)
			}
		}
		return leaves
	}
	return append(leaves, leafOf(text[node.Pos():node.End()], path, repeated))
}

func leafOf(typ string, path schema.Path, repeated bool) Leaf {
	known, ok := scalars[baseOf(typ)]
	if !ok {
		known = scalars["JSON"]
	}
	return Leaf{
		Path: path, Type: known.value, Repeated: repeated,
		Bytes:   known.bytes,
		Guessed: known.varies || repeated,
	}
}

// Scalar is the type of the column's values. It is opaque for a struct or an array.
func (c Column) Scalar() value.Type { return leafOf(c.Type, nil, false).Type }

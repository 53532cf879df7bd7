package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// dataType is a type of the schema string: a name, or an object for a struct, an array or a map.
type dataType struct {
	Name    string    `json:"type"`
	Fields  []field   `json:"fields"`
	Element *dataType `json:"elementType"`
	Key     *dataType `json:"keyType"`
	Value   *dataType `json:"valueType"`
}

func (d *dataType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &d.Name)
	}
	type object dataType
	return json.Unmarshal(data, (*object)(d))
}

type field struct {
	Name     string   `json:"name"`
	Type     dataType `json:"type"`
	Metadata struct {
		ID           int    `json:"delta.columnMapping.id"`
		PhysicalName string `json:"delta.columnMapping.physicalName"`
	} `json:"metadata"`
}

var primitives = map[string]value.Type{
	"boolean":       {Kind: value.Bool},
	"byte":          {Kind: value.Int, Bits: 8},
	"short":         {Kind: value.Int, Bits: 16},
	"integer":       {Kind: value.Int, Bits: 32},
	"long":          {Kind: value.Int, Bits: 64},
	"float":         {Kind: value.Float, Bits: 32},
	"double":        {Kind: value.Float, Bits: 64},
	"string":        {Kind: value.String},
	"binary":        {Kind: value.Binary},
	"date":          {Kind: value.Date},
	"timestamp":     {Kind: value.Timestamp, Unit: time.Microsecond, Zoned: true},
	"timestamp_ntz": {Kind: value.Timestamp, Unit: time.Microsecond},
}

var decimalName = regexp.MustCompile(`^decimal\((\d\d?), *(\d\d?)\)$`)

func (d dataType) primitive() value.Type {
	if match := decimalName.FindStringSubmatch(d.Name); match != nil {
		return value.Type{Kind: value.Decimal, Precision: int(number(match[1])), Scale: int(number(match[2]))}
	}
	return cmp.Or(primitives[d.Name], value.Type{Kind: value.Opaque})
}

// leaves lists the leaves of a column of this type. Mapping is the table's column mapping mode.
func (d dataType) leaves(column schema.Column, mapping string) schema.Schema {
	inner := func(names ...string) schema.Column {
		return schema.Column{Path: slices.Concat(column.Path, names), Stored: slices.Concat(column.Stored, names), Repeated: true}
	}
	switch {
	case d.Name == "struct":
		var leaves schema.Schema
		for _, f := range d.Fields {
			child := inner(f.Name)
			child.Repeated = column.Repeated
			if mapping == "name" || mapping == "id" {
				child.Stored[len(child.Stored)-1] = cmp.Or(f.Metadata.PhysicalName, f.Name)
			}
			if mapping == "id" {
				child.FieldID = f.Metadata.ID
			}
			leaves = append(leaves, f.Type.leaves(child, mapping)...)
		}
		return leaves
	case d.Element != nil:
		return d.Element.leaves(inner("list", "element"), mapping)
	case d.Key != nil && d.Value != nil:
		return append(d.Key.leaves(inner("key_value", "key"), mapping), d.Value.leaves(inner("key_value", "value"), mapping)...)
	}
	column.Type = d.primitive()
	return schema.Schema{column}
}

// columns gives the table's schema, with Stored always set, and its partition columns in their order.
func (s *state) columns() (columns schema.Schema, partitions []int, err error) {
	var root dataType
	if err := json.Unmarshal([]byte(s.metadata.SchemaString), &root); err != nil {
		return nil, nil, fmt.Errorf("the Delta log's schema is damaged: %w", err)
	}
	var mapping string
	if s.protocol.mapsColumns() {
		mapping = strings.ToLower(s.metadata.Configuration["delta.columnMapping.mode"])
	}
	columns = root.leaves(schema.Column{}, mapping)
	for _, name := range s.metadata.PartitionColumns {
		at, err := columns.Key(schema.Path{name})
		if err != nil {
			return nil, nil, fmt.Errorf("the Delta log's partitioning is damaged: %w", err)
		}
		columns[at].Partition, partitions = true, append(partitions, at)
	}
	return columns, partitions, nil
}

const (
	defaultIndexedColumns = 32
	defaultCharacters     = 32
)

// statistics says which columns the log keeps bounds for: those listed, or else the first few,
// among which a list or a map counts once and a partition column does not count.
func (m metadata) statistics(columns schema.Schema) []table.Statistics {
	characters := m.setting(prefixLengthKey, defaultCharacters)
	left := m.setting("delta.dataSkippingNumIndexedCols", defaultIndexedColumns)
	list, isListed := m.Configuration[statsColumnsKey]
	var listed []int
	for _, path := range parsePaths(list) {
		listed = append(listed, columns.Under(path)...)
	}
	kept := make([]table.Statistics, len(columns))
	for i, column := range columns {
		if column.Partition {
			continue
		}
		kept[i] = table.Statistics{Characters: characters, Grain: time.Millisecond, Omitted: left == 0}
		if isListed {
			kept[i].Omitted = !slices.Contains(listed, i)
		}
		if left > 0 && (i+1 == len(columns) || !sameCollection(column, columns[i+1])) {
			left--
		}
	}
	nameCures(kept, columns)
	return kept
}

// sameCollection reports whether two leaves lie in one list or map.
func sameCollection(a, b schema.Column) bool {
	at := slices.IndexFunc(a.Path[1:], func(name string) bool { return name == "list" || name == "key_value" }) + 1
	return a.Repeated && b.Repeated && len(b.Path) > at && slices.Equal(a.Path[:at], b.Path[:at])
}

func (m metadata) setting(key string, otherwise int) int {
	if n, err := strconv.Atoi(strings.TrimSpace(m.Configuration[key])); err == nil {
		return n
	}
	return otherwise
}

var listedName = regexp.MustCompile("(`(?:[^`]|``)*`|[^`.,\\s]+)\\s*(\\.?)")

// parsePaths reads a list such as a, b.c, `odd name`.
func parsePaths(list string) []schema.Path {
	var paths []schema.Path
	var path schema.Path
	for _, match := range listedName.FindAllStringSubmatch(list, -1) {
		name := match[1]
		if name[0] == '`' {
			name = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
		if path = append(path, name); match[2] == "" {
			paths, path = append(paths, path), nil
		}
	}
	return paths
}

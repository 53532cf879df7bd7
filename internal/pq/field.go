package pq

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
)

// Form is what a Field holds.
type Form int

// The forms.
const (
	Leaf Form = iota
	Struct
	// List has one field, its element, and Map two, its key and its value.
	List
	Map
	// Other is a variant, a list in a legacy form, or any other group with a meaning of its own.
	Other
)

// Field is a column as an engine declares it, without the groups that Parquet wraps collections in.
type Field struct {
	Name     string
	ID       int
	Required bool
	Form     Form
	Fields   []Field
	// Type is a leaf's. Marked says that it has an annotation which Type.Value does not tell, such as JSON.
	Type   column.Type
	Marked bool
	// Columns are those of the table's that lie at or below the field.
	Columns []int
}

// Fields describes the file's outermost columns.
func (f *File) Fields() []Field { return fieldsOf(f.root, f.leaves, f.owner) }

// Fields describes the outermost columns that are written.
func (s *Shape) Fields() []Field { return s.fields }

// HasProperty reports whether the footer has a key among its metadata.
func (f *File) HasProperty(key string) bool {
	return slices.ContainsFunc(f.footer.Properties, func(p meta.Property) bool { return p.Key == key })
}

// fieldsOf takes each leaf's column from owners.
func fieldsOf(root *node, leaves []*node, owners []int) []Field {
	owner := make(map[*node]int, len(leaves))
	for i, leaf := range leaves {
		owner[leaf] = owners[i]
	}
	return root.field(owner).Fields
}

func (n *node) field(owner map[*node]int) Field {
	f := Field{Name: n.Name, ID: max(int(n.FieldID.V), 0), Required: n.Repetition.V == format.Required, Type: n.kind}
	var members []*node
	f.Form, members = n.form()
	if n.isLeaf() {
		f.Marked = n.marked()
		if owner[n] >= 0 {
			f.Columns = []int{owner[n]}
		}
	}
	for _, member := range members {
		inner := member.field(owner)
		f.Fields, f.Columns = append(f.Fields, inner), append(f.Columns, inner.Columns...)
	}
	return f
}

func (n *node) form() (Form, []*node) {
	switch {
	case n.repeated():
		return Other, n.children
	case n.isLeaf():
		return Leaf, nil
	case n.parent == nil || !n.Converted.Valid && n.Logical == meta.Logical{}:
		return Struct, n.children
	case !n.wraps():
		return Other, n.children
	}
	entry := n.children[0]
	_, isList := n.Logical.Value().(*format.ListType)
	isList = isList || n.Converted.Valid && n.Converted.V == deprecated.List
	switch {
	case isList && len(entry.children) == 1 && entry.Name != "array" && entry.Name != n.Name+"_tuple":
		return List, entry.children
	case !isList && len(entry.children) == 2:
		return Map, entry.children
	}
	return Other, n.children
}

func (n *node) marked() bool {
	switch n.Logical.Value().(type) {
	case *format.EnumType, *format.JsonType, *format.BsonType:
		return true
	}
	return n.Converted.Valid && slices.Contains([]deprecated.ConvertedType{deprecated.Enum, deprecated.Json, deprecated.Bson}, n.Converted.V)
}

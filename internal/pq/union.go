package pq

import (
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// A variant is one of the schemas that a part's files have, on its way into their union.
type variant struct {
	file *File
	// root is a copy of the file's tree, under the table's names and ids, less what is left out.
	root *node
	// original and merged give, for a node of the copy, the file's node and the union's.
	original, merged map[*node]*node
}

// newVariant copies a file's tree, with only the leaves that are wanted.
func newVariant(f *File, wanted func(leaf int) bool) *variant {
	v := &variant{file: f, original: map[*node]*node{}, merged: map[*node]*node{}}
	copies := map[*node]*node{}
	var copyOf func(n *node) *node
	copyOf = func(n *node) *node {
		if copies[n] == nil {
			c := &node{Element: n.Element, kind: n.kind}
			if copies[n], v.original[c] = c, n; n.parent != nil {
				c.parent = copyOf(n.parent)
				c.parent.children = append(c.parent.children, c)
			}
		}
		return copies[n]
	}
	v.root = copyOf(f.root)
	identify := f.byID || f.identifiable()
	for i, leaf := range f.leaves {
		if !wanted(i) {
			continue
		}
		if c, col := copyOf(leaf), f.owner[i]; identify && col >= 0 && f.leafOf[col] == i {
			label(c.lineage(), f.columns[col])
		}
	}
	return v
}

// identifiable reports whether the table has an id for every field of the file. Readers that find
// some ids in a file ignore the fields that have none.
func (f *File) identifiable() bool {
	for i, leaf := range f.leaves {
		col := f.owner[i]
		if col >= 0 && (f.leafOf[col] != i || f.columns[col].FieldID == 0 || len(f.columns[col].GroupIDs) != len(leaf.path())-1) {
			return false
		}
	}
	return true
}

// label gives the fields on the way to a leaf the ids that they lack, and today's names.
func label(lineage []*node, c schema.Column) {
	path, ids := storedPath(c), append(slices.Clone(c.GroupIDs), c.FieldID)
	if len(path) != len(lineage) {
		// A legacy list has fewer levels than the table gives it. Its outermost name still counts.
		lineage, ids = lineage[:1], nil
	}
	for depth, field := range lineage {
		if !field.parent.wraps() && !field.isElement() {
			field.Name = path[depth]
		}
		if len(ids) == len(lineage) && ids[depth] != 0 && !field.FieldID.Valid {
			field.FieldID.Set(int32(ids[depth]))
		}
	}
}

// isElement reports whether the field is the element of a list of three levels, whatever its name.
func (n *node) isElement() bool {
	list := n.parent
	return list.repeated() && list.parent.wraps() && len(list.children) == 1 && (list.Name == "list" || list.Name == "bag")
}

// merge adds the fields below one of the variant's groups to the union's group.
func (v *variant) merge(into, from *node, first bool) error {
	v.merged[from] = into
	matches, matched := v.matchChildren(into, from), map[*node]bool{}
	for i, child := range from.children {
		target, added := matches[i], matches[i] == nil
		if added {
			target = &node{Element: child.Element, kind: child.kind, parent: into}
			into.children = append(into.children, target)
			if !first {
				target.makeOptional()
			}
		}
		matched[target] = true
		if child.kind.Void && !added && !target.kind.Void {
			target.makeOptional()
			continue
		}
		if target.kind.Void && !child.kind.Void {
			target.Element, target.kind, added = child.Element, child.kind, true
			target.makeOptional()
		}
		if err := target.widen(child); err != nil {
			return err
		}
		if err := v.merge(target, child, added); err != nil {
			return err
		}
	}
	for _, child := range into.children {
		if !matched[child] {
			child.makeOptional()
		}
	}
	return nil
}

func (n *node) makeOptional() {
	if !n.repeated() {
		n.Repetition.Set(format.Optional)
	}
}

// matchChildren gives the union's field, or nil, for each of a group's.
func (v *variant) matchChildren(into, from *node) []*node {
	if len(into.children) == 1 && len(from.children) == 1 &&
		(into.wraps() && from.wraps() || into.children[0].isElement() && from.children[0].isElement()) {
		return into.children
	}
	names, ids := newFinder(), map[int32]*node{}
	for i, child := range into.children {
		names.add(schema.Path{child.Name}, i)
		ids[child.FieldID.V] = child
	}
	paths := make([]schema.Path, len(from.children))
	for i, child := range from.children {
		paths[i] = schema.Path{child.Name}
	}
	matches := make([]*node, len(from.children))
	for i, at := range names.match(paths) {
		id := from.children[i].FieldID.V
		identified := id > 0 && v.file.tableHasIDs
		if identified && ids[id] != nil {
			matches[i] = ids[id]
		} else if at >= 0 && (!identified || into.children[at].FieldID.V <= 0) {
			matches[i] = into.children[at]
		}
	}
	return matches
}

// widen makes a field of the union able to hold another file's.
func (n *node) widen(other *node) error {
	if n.isLeaf() != other.isLeaf() || n.repeated() != other.repeated() {
		return fmt.Errorf("column %q is nested in different ways in different files: rewrite the older ones with their engine first", n.path())
	}
	if other.Repetition.V == format.Optional {
		n.makeOptional()
	}
	if !n.FieldID.Valid {
		n.FieldID = other.FieldID
	}
	mine, theirs := n.kind, other.kind
	opaque := mine.Value.Kind == value.Opaque
	switch {
	case !n.isLeaf() || mine.SameValues(theirs) && (!opaque || n.Logical == other.Logical && n.Converted == other.Converted):
	case holds(mine, theirs):
	case holds(theirs, mine):
		wider := other.Element
		wider.Name, wider.Repetition, wider.FieldID = n.Name, n.Repetition, n.FieldID
		n.Element, n.kind = wider, theirs
	default:
		return errTypes(n.path(), describe(mine), describe(theirs))
	}
	return nil
}

// holds reports whether one stored type can take the values of another. A mix of INT96 and other
// timestamps becomes the other kind, which has statistics.
func holds(wide, narrow column.Type) bool {
	switch {
	case wide.Value.Kind == value.Opaque:
		return false
	case wide.Physical == format.Int96:
		return narrow.Value.Calendar() && (narrow.Value.Unit == 0 || narrow.Value.Unit > wide.Value.Unit)
	case wide.Value.Kind == value.Timestamp && narrow.Value.Kind == value.Timestamp && narrow.Physical != format.Int96 && wide.Value.Zoned != narrow.Value.Zoned:
		return false
	case wide.Physical == format.FixedLenByteArray && wide.Value.Kind != value.Decimal:
		return false
	}
	return column.Widens(narrow.Value, wide.Value)
}

func describe(t column.Type) string {
	if t.Value.Zoned {
		return t.Value.String() + " with time zone"
	}
	return fmt.Sprintf("%s (stored as %s)", t.Value, t.Physical)
}

package pq

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go/format"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// maxDepth keeps levels within a byte.
const maxDepth = 200

// A node is a field of a file's schema, or its root.
type node struct {
	meta.Element
	parent   *node
	children []*node
	// kind is the type of a leaf, and holds the levels of any node.
	kind column.Type
}

var errSchema = errors.New("its schema is damaged")

func parseTree(elements []meta.Element) (*node, error) {
	root, rest, err := parseNode(elements, nil, 0)
	if err != nil || len(rest) > 0 {
		return nil, cmp.Or(err, errSchema)
	}
	root.setLevels()
	return root, nil
}

func (n *node) setLevels() {
	for _, child := range n.children {
		child.kind.MaxDef, child.kind.MaxRep = n.kind.MaxDef, n.kind.MaxRep
		if child.Repetition.V != format.Required {
			child.kind.MaxDef++
		}
		if child.repeated() {
			child.kind.MaxRep++
		}
		child.setLevels()
	}
}

func parseNode(elements []meta.Element, parent *node, depth int) (n *node, rest []meta.Element, err error) {
	if len(elements) == 0 || depth > maxDepth {
		return nil, nil, errSchema
	}
	n, rest = &node{Element: elements[0], parent: parent}, elements[1:]
	if n.isLeaf() {
		if n.kind, err = column.TypeOf(n.Element); err != nil {
			return nil, nil, err
		}
	}
	for range n.Children.V {
		var child *node
		if child, rest, err = parseNode(rest, n, depth+1); err != nil {
			return nil, nil, err
		}
		n.children = append(n.children, child)
	}
	return n, rest, nil
}

func (n *node) isLeaf() bool { return n.parent != nil && n.Type.Valid && n.Children.V <= 0 }

func (n *node) repeated() bool { return n.parent != nil && n.Repetition.V == format.Repeated }

// lineage lists the fields from the outermost down to this one.
func (n *node) lineage() []*node {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.lineage(), n)
}

func (n *node) path() schema.Path {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.path(), n.Name)
}

func (n *node) leaves() []*node {
	if n.isLeaf() {
		return []*node{n}
	}
	var leaves []*node
	for _, child := range n.children {
		leaves = append(leaves, child.leaves()...)
	}
	return leaves
}

// collection is the path of the outermost list or map that holds the leaf. Writers agree on that
// much, and differ in the names below it.
func (n *node) collection() schema.Path {
	for _, field := range n.lineage() {
		if field.repeated() && field.parent.wraps() {
			return field.parent.path()
		} else if field.repeated() {
			return field.path()
		}
	}
	return nil
}

// wraps reports whether the group is a list or a map, whose one child repeats.
func (n *node) wraps() bool {
	return n.parent != nil && len(n.children) == 1 && n.children[0].repeated() &&
		(n.Converted.Valid || n.Logical != meta.Logical{})
}

func schemaOf(leaves []*node) schema.Schema {
	columns := make(schema.Schema, len(leaves))
	for i, leaf := range leaves {
		columns[i] = schema.Column{Path: leaf.path(), Type: leaf.kind.Value, Repeated: leaf.kind.MaxRep > 0}
	}
	return columns
}

func pathKey(path schema.Path) string { return strings.Join(path, "\x00") }

// A finder finds paths. Letter case counts only where it tells them apart.
type finder struct{ exact, folded map[string]int }

func newFinder() finder { return finder{map[string]int{}, map[string]int{}} }

func (f finder) add(path schema.Path, index int) {
	if _, taken := f.exact[pathKey(path)]; !taken {
		f.exact[pathKey(path)], f.folded[strings.ToLower(pathKey(path))] = index, index
	}
}

// match pairs each path with an index that no other path gets, or with -1.
func (f finder) match(paths []schema.Path) []int {
	found, taken := slices.Repeat([]int{-1}, len(paths)), map[int]bool{}
	try := func(within map[string]int, spell func(string) string) {
		for i, path := range paths {
			if index, ok := within[spell(pathKey(path))]; ok && found[i] < 0 && !taken[index] {
				found[i], taken[index] = index, true
			}
		}
	}
	try(f.exact, strings.Clone)
	try(f.folded, strings.ToLower)
	return found
}

// Unite gives the schema of a table whose files have two schemas: columns are matched by name, new
// ones come last, and the wider type wins.
func Unite(a, b schema.Schema) (schema.Schema, error) {
	known, paths := newFinder(), make([]schema.Path, len(b))
	for i, c := range a {
		known.add(c.Path, i)
	}
	for i, c := range b {
		paths[i] = c.Path
	}
	united := slices.Clone(a)
	for i, at := range known.match(paths) {
		if at < 0 {
			united = append(united, b[i])
			continue
		}
		// An opaque type may be that of a column in which a writer saw only NULLs.
		switch old, other := united[at].Type, b[i].Type; {
		case united[at].Repeated != b[i].Repeated:
			return nil, fmt.Errorf("column %q is a list in some files only: keep them in separate tables", b[i].Path)
		case other.Kind == value.Opaque || column.Widens(other, old):
		case old.Kind == value.Opaque || column.Widens(old, other):
			united[at].Type = other
		default:
			return nil, errTypes(b[i].Path, old.String(), other.String())
		}
	}
	return united, nil
}

func errTypes(path schema.Path, a, b string) error {
	return fmt.Errorf("column %q is %s in some files and %s in others: cast it to one type, or keep them in separate tables", path, a, b)
}

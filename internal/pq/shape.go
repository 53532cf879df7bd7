package pq

import (
	"cmp"
	"fmt"
	"slices"

	"floorplan/internal/pq/column"
	"floorplan/internal/pq/meta"
	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// Shape is the one schema under which several files' rows are written: the union of theirs.
type Shape struct {
	// Leaves are the Written ones, in order, and then any keys that the files do not store.
	Leaves  []ShapeLeaf
	Written int

	columns    schema.Schema
	elements   []meta.Element
	properties []meta.Property
	fields     []Field
}

// ShapeLeaf is one column of a Shape.
type ShapeLeaf struct {
	Path schema.Path
	Type column.Type
	// Column is the table's column that the leaf holds, and Owner the one that it is all or part of, or -1.
	Column, Owner int
	// Bloom says that most of the files' rows had a Bloom filter on it.
	Bloom bool
}

// Source is a file that can be read as a Shape's leaves.
type Source struct {
	*File
	shape   *Shape
	origins []origin
}

// An origin says how a file gives one leaf of a shape.
type origin struct {
	// leaf is the file's own, or else its nearest relative's, or else -1.
	leaf int
	own  bool
	// levels maps that leaf's definition levels to the shape's. Nil keeps them.
	levels    []uint8
	sharedRep uint8
}

// NewShape unites files that were opened with one table's columns. With a projection it has only
// those columns and the keys. Otherwise it loses only fields that an id proves the table has dropped.
func NewShape(files []*File, projection, keys []int) (*Shape, []Source, error) {
	union := &node{Element: files[0].root.Element}
	variants, variantOf := []*variant{}, make([]int, len(files))
	for i, f := range files {
		variantOf[i] = slices.IndexFunc(variants, func(v *variant) bool { return slices.Equal(v.file.footer.Schema, f.footer.Schema) })
		if variantOf[i] >= 0 {
			continue
		}
		v := newVariant(f, func(leaf int) bool {
			if projection != nil {
				return slices.Contains(projection, f.owner[leaf]) || slices.Contains(keys, f.owner[leaf])
			}
			return f.owner[leaf] >= 0 || !f.byID || f.leaves[leaf].FieldID.V <= 0
		})
		if err := v.merge(union, v.root, i == 0); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", f.source.Location, err)
		}
		variants, variantOf[i] = append(variants, v), len(variants)
	}
	if projection == nil {
		if err := cmp.Or(addAbsent(union, files[0]), promote(union, files[0].columns)); err != nil {
			return nil, nil, err
		}
	}
	s := &Shape{columns: files[0].columns, elements: union.flatten(nil)}
	s.properties = mergeProperties(files, s.elements)
	union.setLevels()
	leaves := union.leaves()
	s.addLeaves(union, keys)
	s.markCategories()
	origins := make([][]origin, len(variants))
	for i, v := range variants {
		origins[i] = v.origins(leaves, len(s.Leaves))
	}
	sources := make([]Source, len(files))
	for i, f := range files {
		sources[i] = Source{f, s, origins[variantOf[i]]}
	}
	s.inheritBlooms(sources)
	return s, sources, nil
}

func (n *node) flatten(elements []meta.Element) []meta.Element {
	e := n.Element
	if !n.isLeaf() {
		e.Children.Set(int32(len(n.children)))
	}
	elements = append(elements, e)
	for _, child := range n.children {
		elements = child.flatten(elements)
	}
	return elements
}

func (s *Shape) addLeaves(union *node, keys []int) {
	leaves := union.leaves()
	m := mapLeaves(leaves, s.columns)
	s.fields = fieldsOf(union, leaves, m.owner)
	for i, leaf := range leaves {
		col := m.owner[i]
		if col >= 0 && m.leafOf[col] != i {
			col = -1
		}
		s.Leaves = append(s.Leaves, ShapeLeaf{Path: leaf.path(), Type: leaf.kind, Column: col, Owner: m.owner[i]})
	}
	s.Written = len(s.Leaves)
	for _, col := range keys {
		if leaf := m.leafOf[col]; leaf < 0 || s.columns[col].Partition || leaves[leaf].kind.Void {
			s.Leaves = append(s.Leaves, ShapeLeaf{Path: s.columns[col].Path, Type: column.TypeFor(s.columns[col].Type), Column: col, Owner: col})
		}
	}
}

// KeyLeaf finds the leaf that gives one of NewShape's keys its values.
func (s *Shape) KeyLeaf(col int) int {
	for i, leaf := range slices.Backward(s.Leaves) {
		if leaf.Column == col {
			return i
		}
	}
	return -1
}

// Reread takes a file that was written in the shape, and reports whether it has the shape's schema.
func (s *Shape) Reread(f *File) (Source, bool) {
	origins := make([]origin, s.Written)
	for i := range origins {
		origins[i] = origin{leaf: i, own: true}
	}
	return Source{f, s, origins}, slices.Equal(f.footer.Schema, s.elements)
}

// origins finds, for each of the union's leaves, where the variant's files keep it.
func (v *variant) origins(leaves []*node, count int) []origin {
	own, index := map[*node]*node{}, map[*node]int{}
	for copied, merged := range v.merged {
		own[merged] = v.original[copied]
	}
	for i, leaf := range v.file.leaves {
		index[leaf] = i
	}
	origins := slices.Repeat([]origin{{leaf: -1}}, count)
	for i, leaf := range leaves {
		shared := leaf
		for own[shared] == nil {
			shared = shared.parent
		}
		if shared.parent == nil {
			continue
		}
		stored := own[shared].leaves()[0]
		origins[i] = origin{leaf: index[stored], own: shared == leaf, sharedRep: shared.kind.MaxRep}
		if shared != leaf || stored.kind.MaxDef != leaf.kind.MaxDef {
			origins[i].levels = levelMap(stored, shared.lineage())
		}
	}
	return origins
}

// levelMap gives, for each definition level of a stored leaf, the level of the deepest of some
// fields that then exists. The fields match the first of the leaf's own lineage.
func levelMap(stored *node, fields []*node) []uint8 {
	levels, lineage := make([]uint8, int(stored.kind.MaxDef)+1), stored.lineage()
	for depth, field := range fields {
		for def := int(lineage[depth].kind.MaxDef); def < len(levels); def++ {
			levels[def] = field.kind.MaxDef
		}
	}
	return levels
}

func (s *Shape) inheritBlooms(sources []Source) {
	for leaf := range s.Written {
		var balance int64
		for _, source := range sources {
			if o := source.origins[leaf]; o.own {
				for _, group := range source.footer.Groups {
					if group.Chunks[o.leaf].Chunk.BloomOffset > 0 {
						balance += group.Rows
					} else {
						balance -= group.Rows
					}
				}
			}
		}
		s.Leaves[leaf].Bloom = balance > 0
	}
}

// Stored says what a row group stores for a leaf. It is zero if the file has nothing to read for it.
func (s Source) Stored(group, leaf int) column.Stored {
	if from := s.origins[leaf].leaf; from >= 0 {
		return s.stored(group, from)
	}
	return column.Stored{}
}

// Read decodes the rows [from, to) of a row group as one of the shape's leaves.
func (s Source) Read(d *column.Decoder, into *column.Column, group, leaf, from, to int) error {
	if err := s.read(d, into, group, leaf, from, to); err != nil {
		return s.chunkError(group, s.shape.Leaves[leaf].Path, err)
	}
	return nil
}

func (s Source) read(d *column.Decoder, into *column.Column, group, leaf, from, to int) error {
	want, o := s.shape.Leaves[leaf], s.origins[leaf]
	if o.leaf < 0 {
		constant, given := s.source.Constants[want.Column]
		if !given {
			return into.Fill(want.Type, value.Null, to-from)
		}
		v := value.VectorOf(s.columns[want.Column].Type, constant)
		if err := column.Cast(&v, want.Type.Value, true); err != nil {
			return err
		}
		return into.Fill(want.Type, v.At(0), to-from)
	}
	if err := d.Decode(into, s.leaves[o.leaf].kind, s.stored(group, o.leaf), from, to); err != nil {
		return err
	}
	if !o.own {
		return into.BecomeAbsentKin(want.Type, o.sharedRep, o.levels)
	}
	if err := s.checkCalendar(into, want.Type); err != nil {
		return err
	}
	if o.levels != nil {
		into.Relevel(o.levels)
	}
	return into.Convert(want.Type)
}

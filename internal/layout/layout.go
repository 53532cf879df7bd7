package layout

import (
	"errors"
	"fmt"
	"slices"

	"floorplan/internal/schema"
	"floorplan/internal/value"
)

// Layout is a function from a row to its place, as plain data. NULL sorts last, NaN just before it,
// and ties keep the source's order.
type Layout struct {
	Spec Spec `json:"spec"`
	// Axes are a curve's frozen quantiles, one for each of Spec.Fitted.
	Axes []Axis `json:"axes,omitempty"`
	Tree *Tree  `json:"tree,omitempty"`
	// Within orders the rows of each of a tree's leaves.
	Within []schema.Path `json:"within,omitempty"`
	// Hash is the bucket function. The default is Spark's.
	Hash Hash `json:"hash,omitempty"`
}

// Key is a column with the type that a layout's saved values have.
type Key struct {
	Column schema.Path `json:"column"`
	Type   value.Type  `json:"type"`
}

// Placer is a layout bound to a schema. It is safe for concurrent use.
//
// Rows sort by the keys that Place gives: first Fences of them, whose change starts a new file;
// then, if Leaves, a tree's leaf; then the rest, which only order rows.
type Placer struct {
	Layout
	schema  schema.Schema
	columns []int
	keys    []keyFunc
	fences  int
	sorted  []int
	router  *router
}

// keyFunc makes one sort key from the vectors of Placer.Columns.
type keyFunc func(columns []value.Vector) value.Vector

var wordType = value.Type{Kind: value.Uint, Bits: 64}

// Bind checks the layout against a table's columns.
func (l Layout) Bind(s schema.Schema) (*Placer, error) {
	p := &Placer{Layout: l, schema: s}
	if err := p.bind(); err != nil {
		return nil, fmt.Errorf("layout %s: %w", l.Spec, err)
	}
	return p, nil
}

func (p *Placer) bind() error {
	if p.Spec.Partition != nil {
		if err := p.bindPartition(*p.Spec.Partition); err != nil {
			return err
		}
	}
	switch {
	case p.Spec.Kind == Learned && p.Tree == nil:
		return errors.New("a learned layout needs a plan: make one with `floorplan advise --plan FILE`")
	case p.Spec.Kind == Learned:
		if err := p.bindTree(); err != nil {
			return err
		}
		return p.bindOrder(p.Within)
	case p.Spec.curved():
		return p.bindCurve()
	case p.Spec.Kind == Bucket:
		if err := p.bindBucket(); err != nil {
			return err
		}
	}
	return p.bindOrder(p.Spec.Columns)
}

func (p *Placer) bindOrder(paths []schema.Path) error {
	for _, path := range paths {
		slot, _, err := p.slot(path)
		if err != nil {
			return err
		}
		p.keys = append(p.keys, func(columns []value.Vector) value.Vector { return columns[slot] })
		p.sorted = append(p.sorted, p.columns[slot])
	}
	return nil
}

func (p *Placer) addFence(key keyFunc) {
	p.keys = append(p.keys, key)
	p.fences++
}

// slot finds a column and gives its position in Columns.
func (p *Placer) slot(path schema.Path) (int, value.Type, error) {
	column, err := p.schema.Key(path)
	if err != nil {
		return 0, value.Type{}, err
	}
	if !slices.Contains(p.columns, column) {
		p.columns = append(p.columns, column)
	}
	return slices.Index(p.columns, column), p.schema[column].Type, nil
}

// savedSlot is slot for a column that has saved values, which must still mean what they meant.
func (p *Placer) savedSlot(key Key) (int, error) {
	slot, now, err := p.slot(key.Column)
	if err == nil && !now.Like(key.Type) {
		err = fmt.Errorf("column %s has changed type since the layout was made: run `floorplan advise` again", key.Column)
	}
	return slot, err
}

// Columns lists, by schema index, the columns that Place needs.
func (p *Placer) Columns() []int { return p.columns }

// Fences is the number of leading keys whose change starts a new file: the partition's value
// (a period's start, in the column's type) if the spec has one, then a bucket's number or a tree's era.
func (p *Placer) Fences() int { return p.fences }

// Leaves reports whether the key after the fences is a tree's leaf.
func (p *Placer) Leaves() bool { return p.router != nil }

// SortedBy lists, by schema index, the columns in whose order the rows of one Cell are: ascending,
// NULL last. It holds for a Group only if the group is not Mixed.
func (p *Placer) SortedBy() []int { return p.sorted }

// Place gives the sort keys of some rows, from one vector for each of Columns. A row's keys depend
// on that row alone. They may share memory with the vectors. The layout none has no keys.
func (p *Placer) Place(columns []value.Vector) []value.Vector {
	keys := make([]value.Vector, len(p.keys))
	for i, key := range p.keys {
		keys[i] = key(columns)
	}
	return keys
}

// mapEntries makes a narrow vector with f of each entry, keeping codes and NULLs.
func mapEntries(v *value.Vector, t value.Type, f func(entry int) uint64) value.Vector {
	words := make([]uint64, v.Entries())
	for i := range words {
		words[i] = f(i)
	}
	return value.Vector{Type: t, Words: words, Codes: v.Codes, Nulls: v.Nulls}
}

package rewrite

import (
	"context"
	"slices"

	"floorplan/internal/pq/column"
	"floorplan/internal/value"
)

// loadKeys decodes the layout's columns, and places every row.
func (b *batch) loadKeys(ctx context.Context) error {
	b.keyColumns = make([]*column.Assembly, len(b.keyLeaves))
	for i, leaf := range b.keyLeaves {
		b.keyColumns[i] = new(column.Assembly)
		if err := b.decode(ctx, b.keyColumns[i], leaf); err != nil {
			return err
		}
	}
	if err := b.deriveKeys(ctx); err != nil {
		return err
	}
	for i, leaf := range b.keyLeaves {
		if err := b.join(b.keyColumns[i], leaf); err != nil {
			return err
		}
		b.keyColumns[i].Trim()
	}
	for _, col := range b.placer.SortedBy() {
		i := slices.Index(b.placer.Columns(), col)
		key, err := b.keyVector(i, b.keyColumns[i].Vector())
		if err != nil {
			return err
		}
		b.keys = append(b.keys, key)
	}
	return nil
}

// keyVector gives values of one of the placer's columns in the table's type.
func (b *batch) keyVector(i int, v value.Vector) (value.Vector, error) {
	err := column.Cast(&v, b.Schema[b.placer.Columns()[i]].Type, false)
	return v, b.leafError(b.keyLeaves[i], err)
}

// deriveKeys places the rows a piece at a time, on all cores, and joins the keys as it would columns.
func (b *batch) deriveKeys(ctx context.Context) error {
	if b.derivedKeys == 0 {
		return nil
	}
	derived := make([]column.Assembly, b.derivedKeys)
	for k := range derived {
		b.begin(&derived[k], column.TypeFor(b.keyTypes[k]), func(*piece) int64 { return 0 })
	}
	err := b.workers.each(ctx, len(b.pieces), func(_ *worker, piece int) (err error) {
		columns := make([]value.Vector, len(b.keyColumns))
		for i := 0; i < len(columns) && err == nil; i++ {
			columns[i], err = b.keyVector(i, b.keyColumns[i].Piece(piece).Vector())
		}
		if err != nil {
			return err
		}
		for k, key := range b.placer.Place(columns)[:len(derived)] {
			if err := derived[k].Piece(piece).SetVector(derived[k].Type, key); err != nil {
				return err
			}
		}
		return nil
	})
	for k := 0; k < len(derived) && err == nil; k++ {
		if err = derived[k].Join(b.workers.all); err == nil {
			b.keys = append(b.keys, derived[k].Vector())
		}
	}
	return err
}

// keysAt gives one row's keys.
func keysAt(keys []value.Vector, row uint32) []value.Value {
	values := make([]value.Value, len(keys))
	for k := range keys {
		values[k] = keys[k].At(int(row))
	}
	return values
}

package pq

import (
	"floorplan/internal/pq/column"
	"floorplan/internal/value"
)

// Slots reads a row group's values of a column within a list or a map, by row, in the file's own
// type. A NULL at any depth, and an empty list, is one value.Null. It is for metadata, not for bulk.
func (f *File) Slots(group, col int) ([][]value.Value, error) {
	rows, leaf := make([][]value.Value, 0, f.GroupRows(group)), f.leafOf[col]
	if cap(rows) == 0 || leaf < 0 {
		return rows[:cap(rows)], nil
	}
	var c column.Column
	if err := new(column.Decoder).Decode(&c, f.leaves[leaf].kind, f.stored(group, leaf), 0, cap(rows)); err != nil {
		return nil, f.chunkError(group, f.columns[col].Path, err)
	}
	values := c.Vector()
	for slot := range c.Slots() {
		if len(c.Reps) == 0 || c.Reps[slot] == 0 || slot == 0 {
			rows = append(rows, nil)
		}
		rows[len(rows)-1] = append(rows[len(rows)-1], values.At(slot))
	}
	return rows, nil
}

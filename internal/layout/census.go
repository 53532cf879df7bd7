package layout

import (
	"maps"
	"slices"

	"floorplan/internal/value"
)

// CellName holds a cell's fences, of which there are at most two, and then its leaf.
type CellName [3]value.Value

// Census counts the rows of each cell, for rows that are never all in one place.
type Census map[CellName]int64

// CellKeys is how many leading keys tell cells apart.
func (p *Placer) CellKeys() int {
	if p.Leaves() {
		return p.fences + 1
	}
	return p.fences
}

// Add counts rows, given as for Placer.Cells.
func (c Census) Add(p *Placer, keys []value.Vector, sorted []uint32) {
	for _, cell := range p.Cells(keys, sorted) {
		var name CellName
		for i := range p.CellKeys() {
			name[i] = keys[i].At(int(sorted[0]))
		}
		c[name], sorted = c[name]+cell.Rows, sorted[cell.Rows:]
	}
}

// Names lists the cells in order.
func (c Census) Names() []CellName {
	return slices.SortedFunc(maps.Keys(c), func(a, b CellName) int { return slices.CompareFunc(a[:], b[:], value.Compare) })
}

// Cells gives what Placer.Cut takes, in the order of Names.
func (c Census) Cells(p *Placer) []Cell {
	names := c.Names()
	cells := make([]Cell, len(names))
	for i, name := range names {
		cells[i] = Cell{Rows: c[name], Leaf: int(name[p.fences].Word), NewFence: i == 0 || !slices.Equal(name[:p.fences], names[i-1][:p.fences])}
	}
	return cells
}

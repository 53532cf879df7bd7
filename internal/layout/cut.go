package layout

import (
	"math"
	"slices"
	"sort"

	"floorplan/internal/value"
)

// Spread bounds a learned layout's row groups: from 1/Spread of the asked size to Spread times it.
const Spread = 4

// Sizes are the rows in a row group, on average, and the most in a file. Zero means no limit.
type Sizes struct {
	GroupRows int64 `json:"row_group_rows"`
	FileRows  int64 `json:"file_rows"`
}

// Cell is a run of sorted rows that agree on the fences and the leaf.
type Cell struct {
	Rows int64
	// NewFence says that a fence differs from the cell before. The first cell's is ignored.
	NewFence bool
	Leaf     int
}

// Group is one row group to write.
type Group struct {
	Rows    int64
	NewFile bool
	// Mixed says that the group holds rows of several leaves.
	Mixed bool
}

// Cells counts the rows of each cell, given the keys from Place and the order that sorts them.
func (p *Placer) Cells(keys []value.Vector, sorted []uint32) []Cell {
	differ := func(keys []value.Vector, a, b uint32) bool {
		return slices.ContainsFunc(keys, func(v value.Vector) bool { return !v.SameRows(int(a), int(b)) })
	}
	width := p.CellKeys()
	var cells []Cell
	for start := 0; start < len(sorted); {
		first := sorted[start]
		rows := sort.Search(len(sorted)-start, func(i int) bool { return differ(keys[:width], first, sorted[start+i]) })
		cell := Cell{Rows: int64(rows), NewFence: start == 0 || differ(keys[:p.fences], first, sorted[start-1])}
		if p.Leaves() {
			cell.Leaf = int(keys[p.fences].At(int(first)).Word)
		}
		cells = append(cells, cell)
		start += rows
	}
	return cells
}

// Cut divides the sorted rows of one part of a table into row groups and files. It makes as many
// groups as the sizes imply, and more only where fences force it to.
func (p *Placer) Cut(cells []Cell, sizes Sizes) []Group {
	var runs [][]Cell
	for i, start := 1, 0; i <= len(cells); i++ {
		if i == len(cells) || cells[i].NewFence {
			runs, start = append(runs, cells[start:i]), i
		}
	}
	total := rowsIn(cells)
	if total == 0 {
		return nil
	}
	if sizes.GroupRows == 0 {
		sizes.GroupRows = total
	}
	if sizes.FileRows == 0 || p.Spec.Kind == Bucket { // one sorted file in a bucket spares a join its sort
		sizes.FileRows = total
	}
	c := cutter{Sizes: sizes, router: p.router}
	for i, groups := range apportion(runs, ceilDiv(total, sizes.GroupRows), sizes.GroupRows) {
		c.cutRun(runs[i], groups)
	}
	return c.groups
}

// apportion gives each run a group, and the rest of the budget to the runs that lack the most.
func apportion(runs [][]Cell, budget, groupRows int64) []int64 {
	shares, lacks := make([]int64, len(runs)), make([]float64, len(runs))
	var lacking float64
	for i, run := range runs {
		shares[i] = max(ceilDiv(rowsIn(run), Spread*groupRows), 1)
		lacks[i] = max(float64(rowsIn(run))/float64(groupRows)-float64(shares[i]), 0)
		budget -= shares[i]
		lacking += lacks[i]
	}
	for i, lack := range lacks {
		if budget > 0 && lack > 0 {
			extra := min(int64(math.Round(float64(budget)*lack/lacking)), budget, rowsIn(runs[i])-shares[i])
			shares[i], budget, lacking = shares[i]+extra, budget-extra, max(lacking-lack, math.SmallestNonzeroFloat64)
		}
	}
	return shares
}

type cutter struct {
	Sizes
	router *router
	groups []Group
	// inFile counts the rows of the open file; 0 means that the next group starts one.
	inFile int64
	// carried rows were too few for a group of their own, and join the next.
	carried int64
}

func (c *cutter) cutRun(run []Cell, groups int64) {
	c.inFile = 0
	if c.router == nil {
		c.cutEvenly(rowsIn(run), groups, false)
		return
	}
	c.cutNode(0, run, groups, false)
}

func (c *cutter) cutEvenly(rows, groups int64, mixed bool) {
	groups = min(groups, rows)
	perFile := ceilDiv(groups, ceilDiv(rows, c.FileRows))
	for i := range groups {
		if i > 0 && i%perFile == 0 {
			c.inFile = 0
		}
		size := ceilDiv(rows, groups-i)
		c.groups = append(c.groups, Group{Rows: size + c.carried, NewFile: c.inFile == 0, Mixed: mixed || c.carried > 0})
		c.inFile, c.carried, rows = c.inFile+size+c.carried, 0, rows-size
	}
}

// cutNode makes a number of groups from a subtree's cells. A file holds whole subtrees.
func (c *cutter) cutNode(node int, cells []Cell, groups int64, filed bool) {
	rows := rowsIn(cells)
	whole := groups == 1 || len(cells) == 1
	if !filed && (rows <= c.FileRows || whole) {
		if filed = true; c.inFile+rows > c.FileRows {
			c.inFile = 0
		}
	}
	if whole {
		c.cutEvenly(rows, groups, len(cells) > 1)
		return
	}
	upperNode := c.router.nodes[node].upper
	split := sort.Search(len(cells), func(i int) bool { return cells[i].Leaf >= c.router.nodes[upperNode].leaf })
	lower, upper := cells[:split], cells[split:]
	share := c.lowerShare(lower, upper, groups)
	if share > 0 {
		c.cutNode(node+1, lower, share, filed)
	} else {
		c.carried += rowsIn(lower)
	}
	if share < groups {
		c.cutNode(upperNode, upper, groups-share, filed)
	} else if left := rowsIn(upper); left > 0 {
		last := &c.groups[len(c.groups)-1]
		last.Rows, last.Mixed, c.inFile = last.Rows+left, true, c.inFile+left
	}
}

// lowerShare divides a number of groups between two subtrees. If there are enough, each leaf gets
// what it needs and swollen leaves get the rest; if not, neighbouring leaves share.
func (c *cutter) lowerShare(lower, upper []Cell, groups int64) int64 {
	lowerRows, upperRows := rowsIn(lower), rowsIn(upper)
	if lowerRows*Spread < c.GroupRows && lowerRows < upperRows {
		return 0
	}
	if upperRows*Spread < c.GroupRows {
		return groups
	}
	lowerNeed, lowerExcess := c.need(lower)
	upperNeed, upperExcess := c.need(upper)
	share := float64(groups) * float64(lowerRows) / float64(lowerRows+upperRows)
	if spare := groups - lowerNeed - upperNeed; spare >= 0 {
		share = float64(lowerNeed) + float64(spare)*lowerExcess/(lowerExcess+upperExcess)
	} else if lowerNeed+upperNeed < 2*groups {
		share = float64(groups*lowerNeed) / float64(lowerNeed+upperNeed)
	}
	most := Spread * c.GroupRows
	bounded := min(max(int64(math.Round(share)), ceilDiv(lowerRows, most)), groups-ceilDiv(upperRows, most))
	return min(max(bounded, 1), groups-1)
}

// need gives the fewest groups that keep the cells apart and within the limits, and a measure of
// how far those groups would be oversized.
func (c *cutter) need(cells []Cell) (groups int64, excess float64) {
	for _, cell := range cells {
		size := float64(cell.Rows) / float64(c.GroupRows)
		if size*Spread >= 1 {
			groups += ceilDiv(cell.Rows, Spread*c.GroupRows)
		}
		excess += max(size-math.Ceil(size/Spread), size/100)
	}
	return max(groups, 1), excess
}

func rowsIn(cells []Cell) (rows int64) {
	for _, cell := range cells {
		rows += cell.Rows
	}
	return rows
}

func ceilDiv(n, by int64) int64 { return (n + by - 1) / by }

package page

import (
	"fmt"
	"math"
	"strings"
)

// MaxCells is the most that a Strip draws legibly. A table with more row groups puts several in a cell.
const MaxCells = 512

const (
	cellPitch  = 10
	stripWidth = 64
	shadeCount = 6
)

// Map shows which row groups one query shape reads.
type Map struct {
	SQL, Note string
	// Change compares the last strip with the first, and Worse marks it as a loss.
	Change string
	Worse  bool
	Strips []Strip
}

// Strip is a table's row groups, in storage order.
type Strip struct {
	Label, Figure string
	// Advised colours the strip as the new layout.
	Advised bool
	// Cells holds, for each, the share of the shape's queries that read it.
	Cells []float64
}

// columns keeps a few row groups from shrinking to specks, and many from growing tall.
func (s Strip) columns() int { return min(stripWidth, max(stripWidth/2, (len(s.Cells)+3)/4)) }

// ViewBox is the strip's extent, for SVG.
func (s Strip) ViewBox() string {
	return fmt.Sprintf("0 0 %d %d", s.columns()*cellPitch, (len(s.Cells)+s.columns()-1)/s.columns()*cellPitch)
}

// Shades gives an SVG path of the cells in each shade, from never read to read by all.
// The steps are finer among the rare reads, where a good layout has most of its cells.
func (s Strip) Shades() []string {
	var paths [shadeCount + 1]strings.Builder
	for i, share := range s.Cells {
		shade := int(math.Ceil(math.Sqrt(min(share, 1)) * shadeCount))
		fmt.Fprintf(&paths[shade], "M%d %dh8v8h-8z", i%s.columns()*cellPitch, i/s.columns()*cellPitch)
	}
	shades := make([]string, len(paths))
	for i := range paths {
		shades[i] = paths[i].String()
	}
	return shades
}

package advise

import (
	"cmp"
	"slices"

	"floorplan/internal/prune"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// Footprint is where in the table one query shape reads, by min and max alone.
type Footprint struct {
	Shape
	// Share is its part of the bytes that the log reads today, and Selectivity its part of the rows.
	Share, Selectivity float64
	Before, After      Coverage
}

// Coverage is how often each part of a table is read.
type Coverage struct {
	// Cells has, for each run of row groups, the share of the queries that read it.
	Cells []float64
	// RowShare is the part of the table's rows that the average query reads.
	RowShare float64
}

// Footprints traces the costliest shapes, each over at most so many cells.
func (a *Advice) Footprints(shapes, cells int) []Footprint {
	const scansPerShape = 100
	byText := map[string][]workload.Scan{}
	for _, scan := range a.Scans {
		byText[scan.Shape.Text] = append(byText[scan.Shape.Text], scan)
	}
	var total float64
	for _, shape := range a.Shapes {
		total += shape.Queries * shape.BytesBefore
	}
	today := a.Footers.Units()
	var footprints []Footprint
	for _, shape := range a.Shapes[:min(shapes, len(a.Shapes))] {
		scans := byText[shape.Text]
		if thinned := search.Thin(scans, scansPerShape, a.RowBytes); len(thinned) > 0 {
			scans = thinned
		}
		f := Footprint{Shape: shape, Share: shape.Queries * shape.BytesBefore / cmp.Or(total, 1), Before: cover(today, scans, cells), After: cover(a.Units, scans, cells)}
		for _, scan := range scans {
			f.Selectivity += scan.Weight / runs(scans) * a.Sample.Selectivity(scan.Filter)
		}
		footprints = append(footprints, f)
	}
	return footprints
}

func runs(scans []workload.Scan) float64 {
	return search.Total(scans, slices.Repeat([]float64{1}, len(scans)))
}

func cover(units []table.Unit, scans []workload.Scan, cells int) Coverage {
	perCell := max(1, (len(units)+cells-1)/cells)
	c := Coverage{Cells: make([]float64, (len(units)+perCell-1)/perCell)}
	var rows int64
	for _, unit := range units {
		rows += unit.Rows
	}
	all := runs(scans)
	for _, scan := range scans {
		for _, unit := range prune.Kept(nil, scan.Filter, units) {
			c.Cells[unit/perCell] += scan.Weight / all / float64(perCell)
			c.RowShare += scan.Weight / all * float64(units[unit].Rows) / float64(max(rows, 1))
		}
	}
	return c
}

package search

import (
	"math"

	"floorplan/internal/demand"
	"floorplan/internal/layout"
	"floorplan/internal/learn"
	"floorplan/internal/sample"
	"floorplan/internal/target"
)

const (
	// plainGroupRows is the size when no log says better. It is DuckDB's own.
	plainGroupRows = 122_880
	// Below minGroupRows, dictionaries and footers cost more than skipping gains.
	minGroupRows = 8_192
	// A table too small for that is still given minUnits, of at least tinyGroupRows.
	minUnits, tinyGroupRows = 16, 64
)

// CompleteSizes fills in the sizes that are zero, for rows of so many stored bytes and no log.
func CompleteSizes(sizes layout.Sizes, rowBytes float64, t target.Target) layout.Sizes {
	rowsIn := func(bytes int64) int64 { return max(int64(float64(bytes)/max(rowBytes, 1)), 1) }
	if sizes.GroupRows == 0 {
		sizes.GroupRows = min(plainGroupRows, rowsIn(t.GroupBytes))
	}
	if sizes.FileRows == 0 {
		sizes.FileRows = max(rowsIn(t.FileBytes), sizes.GroupRows)
	}
	sizes.GroupRows = min(sizes.GroupRows, sizes.FileRows)
	return sizes
}

// Periods counts the parts that a partition makes of a sample's, as far as a few rows show them.
func Periods(s *sample.Sample, partition layout.Partition) float64 {
	const rows = 20_000
	periods, _ := arrange(s.Thin(rows), layout.Layout{Spec: layout.Spec{Partition: &partition}}, 0) // a partition that does not bind has none
	return float64(len(periods))
}

// chooseGroupRows halves the row groups for as long as what they skip outweighs what the engine
// pays to open and to pass over them.
func (p *Problem) chooseGroupRows(model *demand.Model) int64 {
	var tableBytes, scanBytes, scans float64
	for _, bytes := range p.RowBytes {
		tableBytes += bytes
	}
	for _, scan := range p.Scans {
		scanBytes += scan.Weight * (BytesPerRow(scan, p.RowBytes) + p.Target.ValueBytes*float64(len(scan.Columns)))
		scans += scan.Weight
	}
	rows, skipBytes := p.Sample.TableRows, p.Target.SkipBytes+p.Target.ChunkBytes*float64(len(p.RowBytes))
	largest := max(min(int64(float64(p.Target.GroupBytes)/max(tableBytes, 1)), max(rows/minUnits, tinyGroupRows)), 1)
	size := int64(minGroupRows)
	for size*2 <= largest {
		size *= 2
	}
	best, least := min(size, largest), math.Inf(1)
	for ; size >= minGroupRows && size <= largest; size /= 2 {
		job := treeJob(model, nil, size)
		if resolvable(p.Sample, size, maxUnits) > 2*size && least < math.Inf(1) {
			break // the sample cannot show what finer units would gain
		}
		grown := learn.Grow(job)
		var opened float64
		for _, leaf := range grown.Leaves {
			opened += leaf.Chance / float64(len(grown.Leaves))
		}
		units := float64(rows) / float64(size)
		cost := scanBytes*float64(rows)*grown.Read() + units*scans*(opened*p.Target.OpenBytes+skipBytes)
		if cost > least {
			break
		}
		best, least = size, cost
	}
	return best
}

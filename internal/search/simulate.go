package search

import (
	"math"
	"runtime"
	"sync"

	"floorplan/internal/layout"
	"floorplan/internal/order"
	"floorplan/internal/prune"
	"floorplan/internal/sample"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// block is the sampled rows that fall in one unit.
type block struct {
	rows []uint32
	// weight is the number of the table's rows that each stands for.
	weight  float64
	buckets table.Buckets
}

// arrange lays a sample out just as the rewriter would lay out the table. With groupRows at 0
// there is a block for each partition.
func arrange(s *sample.Sample, l layout.Layout, groupRows int64) ([]block, error) {
	const fine = 1 << 10 // cells are cut in fractions of a sampled row, lest rounding add units
	placer, err := l.Bind(s.Schema)
	if err != nil {
		return nil, err
	}
	var vectors []value.Vector
	for _, column := range placer.Columns() {
		vectors = append(vectors, s.Columns[column].Vector())
	}
	keys := placer.Place(vectors)
	sorted := sortWithinParts(s, keys)
	sizes := layout.Sizes{GroupRows: int64(math.Ceil(float64(groupRows) * fine / s.Scale()))}
	var blocks []block
	for _, part := range s.Parts {
		cells := placer.Cells(keys, sorted[:part.Rows])
		for i := range cells {
			cells[i].Rows *= fine
		}
		var from, end int64
		for _, group := range placer.Cut(cells, sizes) {
			if end += group.Rows; end/fine > from {
				blocks, from = append(blocks, block{sorted[from : end/fine], part.Weight * s.Scale(), part.Buckets}), end/fine
			}
		}
		sorted = sorted[part.Rows:]
	}
	return blocks, nil
}

func sortWithinParts(s *sample.Sample, keys []value.Vector) []uint32 {
	if len(s.Parts) == 1 && len(keys) > 0 {
		return order.Sort(keys)
	}
	parts := value.Vector{Type: value.Type{Kind: value.Uint, Bits: 64}, Words: make([]uint64, 0, s.Rows)}
	for i, part := range s.Parts {
		for range part.Rows {
			parts.Words = append(parts.Words, uint64(i))
		}
	}
	return order.Sort(append([]value.Vector{parts}, keys...))
}

// Simulate gives the units that a layout would make, as far as the sample shows them. A row of a
// column is taken to store rowBytes wherever it lies. If the sample is too thin for units of
// groupRows, they are larger.
func Simulate(s *sample.Sample, l layout.Layout, groupRows int64, rowBytes []float64) ([]table.Unit, error) {
	blocks, err := arrange(s, l, resolvable(s, groupRows, maxUnits))
	if err != nil {
		return nil, err
	}
	units := make([]table.Unit, len(blocks))
	for i, b := range blocks {
		rows := float64(len(b.rows)) * b.weight
		units[i] = table.Unit{Rows: int64(math.Round(rows)), Bytes: make([]int64, len(s.Schema)), Bounds: make([]value.Bounds, len(s.Schema))}
		units[i].Buckets = b.buckets.Under(l.Spec, s.Schema)
		for column, bytes := range rowBytes {
			units[i].Bytes[column] = int64(math.Round(rows * bytes))
		}
	}
	unitOf := make([]uint32, s.Rows)
	for i, b := range blocks {
		for _, row := range b.rows {
			unitOf[row] = uint32(i)
		}
	}
	inParallel(len(s.Columns), func(column int) {
		if c := s.Columns[column]; c != nil {
			for i, bounds := range c.Bounds(unitOf, len(units)) {
				units[i].Bounds[column] = bounds
			}
		}
	})
	return units, nil
}

// resolvable raises a unit's size until there are not too many, and each has enough sampled rows.
func resolvable(s *sample.Sample, groupRows int64, most int) int64 {
	const leastRows = 24
	if s.Scale() > 1 {
		most = min(most, max(s.Rows/leastRows, 1))
	}
	return max(groupRows, (s.TableRows+int64(most)-1)/int64(most))
}

// Replay gives the bytes that one run of each scan reads of some units.
func Replay(units []table.Unit, scans []workload.Scan, t target.Target) []float64 {
	read := make([]float64, len(scans))
	inParallel(len(scans), func(i int) {
		var bytes int64
		for _, unit := range prune.Kept(nil, scans[i].Filter, units) {
			for _, column := range scans[i].Columns {
				bytes += units[unit].Bytes[column]
			}
		}
		read[i] = max(float64(bytes), t.MinScanBytes)
	})
	return read
}

// Total adds up a figure for one run of each scan over all their runs.
func Total(scans []workload.Scan, each []float64) (sum float64) {
	for i, scan := range scans {
		sum += scan.Weight * each[i]
	}
	return sum
}

func inParallel(n int, job func(i int)) {
	workers := min(runtime.GOMAXPROCS(0), n)
	var running sync.WaitGroup
	for worker := range workers {
		running.Go(func() {
			for i := worker; i < n; i += workers {
				job(i)
			}
		})
	}
	running.Wait()
}

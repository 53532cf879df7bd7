// Package sample draws rows from a table's filter columns, and answers questions about the table from them.
package sample

import (
	"math/rand/v2"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Sample is some rows of some columns, in the table's order.
type Sample struct {
	Schema schema.Schema
	// TableRows counts the rows of the partitions that were sampled.
	TableRows int64
	Rows      int
	// Parts are the sampled partitions, whose rows follow one another.
	Parts []Part
	// Columns are by schema index, and nil where a column was not drawn.
	Columns []*Column
	// Read lists the row groups that Draw read, and Complete says that they are the whole table.
	Read     []Group
	Complete bool

	few func() *Sample
}

// Part is one partition's share of a sample.
type Part struct {
	Rows int
	// Weight is the number of partitions that it stands for.
	Weight float64
	// Buckets are those that it keeps through a rewrite.
	Buckets table.Buckets
}

// New makes a sample of a table with tableRows rows from vectors of one length, by schema index.
// Without parts the table is one partition.
func New(s schema.Schema, tableRows int64, vectors map[int]value.Vector, parts ...Part) *Sample {
	columns, rows := make([]*Column, len(s)), 0
	var ranking errgroup.Group
	ranking.SetLimit(runtime.GOMAXPROCS(0))
	for index, vector := range vectors {
		rows = vector.Len()
		ranking.Go(func() error {
			columns[index] = rank(&vector)
			return nil
		})
	}
	_ = ranking.Wait() // ranking cannot fail
	if len(parts) == 0 {
		parts = []Part{{Rows: rows, Weight: 1}}
	}
	return assemble(s, tableRows, parts, columns)
}

func assemble(s schema.Schema, tableRows int64, parts []Part, columns []*Column) *Sample {
	const fewRows = 4096
	sample := &Sample{Schema: s, TableRows: tableRows, Parts: parts, Columns: columns}
	for _, part := range parts {
		sample.Rows += part.Rows
	}
	sample.few = sync.OnceValue(func() *Sample { return sample.Thin(fewRows) })
	return sample
}

// Scale is the number of the table's rows that one sampled row stands for.
func (s *Sample) Scale() float64 { return float64(s.TableRows) / float64(max(s.Rows, 1)) }

// Thin keeps about that many rows, spread evenly.
func (s *Sample) Thin(rows int) *Sample {
	thin, _ := s.ThinWithRows(rows)
	return thin
}

// ThinWithRows is Thin, and also lists the rows kept.
func (s *Sample) ThinWithRows(rows int) (thin *Sample, kept []uint32) {
	if rows >= s.Rows {
		return s, s.allRows()
	}
	parts, start := make([]Part, len(s.Parts)), 0
	for i, part := range s.Parts {
		picked := Spread(part.Rows, (part.Rows*rows+s.Rows-1)/s.Rows, uint64(i))
		for _, row := range picked {
			kept = append(kept, uint32(start)+row)
		}
		parts[i], start = Part{Rows: len(picked), Weight: part.Weight, Buckets: part.Buckets}, start+part.Rows
	}
	columns := make([]*Column, len(s.Columns))
	for i, column := range s.Columns {
		if column != nil {
			columns[i] = column.take(kept)
		}
	}
	return assemble(s.Schema, s.TableRows, parts, columns), kept
}

// Spread picks n of so many positions, ascending: one from each of n equal strata, at a seeded
// random place within it, so that neither an order nor a period in the data biases the choice.
func Spread(positions, n int, seed uint64) []uint32 {
	n = min(n, positions)
	random := rand.New(rand.NewPCG(seed, uint64(positions)))
	picked := make([]uint32, n)
	for i := range picked {
		from, to := i*positions/n, (i+1)*positions/n
		picked[i] = uint32(from + random.IntN(to-from))
	}
	return picked
}

package findings

import (
	"fmt"
	"math"
	"slices"

	"floorplan/internal/phrase"
	pqcolumn "floorplan/internal/pq/column"
	"floorplan/internal/predicate"
	"floorplan/internal/prune"
	"floorplan/internal/rules"
	"floorplan/internal/sample"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

const (
	// An index must spare this part of all the bytes read, and half of what its own lookups read.
	leastSaving = 0.05
	// maxIndexes bounds what filters add to every write.
	maxIndexes = 4
)

// Index is a Bloom filter on a column, in every row group. Its figures are predicted.
type Index struct {
	Column int    `json:"-"`
	Name   string `json:"column"`
	// Bytes is what the filters add to the table.
	Bytes float64 `json:"bytes"`
	// ReadBytesPerQuery is what the average query reads of them, and SavedBytesPerQuery is net of that.
	ReadBytesPerQuery  float64 `json:"read_bytes_per_query"`
	SavedBytesPerQuery float64 `json:"saved_bytes_per_query"`
	probes             []probe
}

// Lookups weighs Bloom filters for the point lookups that an order leaves to read too much.
type Lookups struct {
	// Units are the table's under that order. Each stands for row groups of GroupRows.
	Units     []table.Unit
	GroupRows float64
	Sample    *sample.Sample
	Scans     []workload.Scan
	Queries   float64
}

// Choose picks indexes one at a time, each the best given those before. It takes the bytes that
// one run of each scan reads without them.
func (l Lookups) Choose(read []float64) (chosen []Index) {
	candidates := l.candidates()
	after := slices.Clone(read)
	for len(chosen) < maxIndexes {
		best, most := -1, leastSaving*search.Total(l.Scans, after)
		for i, c := range candidates {
			if was, saved := c.saving(l.Scans, after); saved > most && 2*saved > was {
				best, most = i, saved
			}
		}
		if best < 0 {
			break
		}
		index := candidates[best]
		index.SavedBytesPerQuery = most / l.Queries
		index.Spare(after)
		chosen, candidates = append(chosen, index), slices.Delete(candidates, best, best+1)
	}
	return chosen
}

// Spare lowers the column bytes that each of Lookups.Scans reads to what the index leaves.
func (i Index) Spare(read []float64) {
	for _, p := range i.probes {
		read[p.scan] *= p.passed
	}
}

// probe is what an index does to a scan that can use it.
type probe struct {
	scan int
	// passed is the share of the row groups, of those that min and max leave, which the filter leaves too.
	passed      float64
	filterBytes float64
}

func (i Index) saving(scans []workload.Scan, read []float64) (was, saved float64) {
	for _, p := range i.probes {
		was += scans[p.scan].Weight * read[p.scan]
		saved += scans[p.scan].Weight * (read[p.scan]*(1-p.passed) - p.filterBytes)
	}
	return was, saved
}

func (l Lookups) candidates() (all []Index) {
	for column, drawn := range l.Sample.Columns {
		if drawn == nil || l.Sample.Schema[column].Partition || drawn.Type().Kind == value.Bool {
			continue
		}
		if c := l.candidate(column); len(c.probes) > 0 {
			all = append(all, c)
		}
	}
	return all
}

// lookup is an equality or an IN list on a column, in one scan.
type lookup struct {
	scan   int
	values float64
	// matches is how many rows hold its values. They lie among the admitted rows, whose units' bounds allow them.
	matches, admitted float64
}

func (l Lookups) lookups(column int, distinct float64) (found []lookup) {
	rows := float64(l.Sample.TableRows)
	for i, scan := range l.Scans {
		term := scan.Filter.Only(func(other int) bool { return other == column })
		points, equality := term.Set.Points()
		if term.Op != predicate.OpIn || !equality {
			continue
		}
		// A value that the sample holds once is no commoner than the average for that.
		values, seen := float64(len(points)), l.Sample.Selectivity(term)*rows
		matches := max(values*rows/distinct, seen-values*l.Sample.Scale())
		found = append(found, lookup{scan: i, values: values, matches: matches, admitted: min(max(1, l.rowsKept(term)), rows)})
	}
	return found
}

func (l Lookups) candidate(column int) Index {
	index, distinct := Index{Column: column, Name: l.Sample.Schema[column].Name()}, max(1, l.Sample.Distinct(column))
	lookups := l.lookups(column, distinct)
	// A row group draws its rows from the values within its bounds.
	within := 1.0
	for _, each := range lookups {
		within += (distinct - 1) * each.admitted / float64(l.Sample.TableRows) / float64(len(lookups))
	}
	held := max(1, within*-math.Expm1(-l.GroupRows/within))
	filterBytes := float64(pqcolumn.BloomBytes(int(held)))
	index.Bytes = filterBytes * l.rowsKept(predicate.Filter{}) / l.GroupRows
	for _, each := range lookups {
		scan := l.Scans[each.scan]
		spared := math.Exp(-each.matches/each.admitted*l.GroupRows) * math.Pow(1-falsePositives(8*filterBytes/held), each.values)
		p := probe{scan: each.scan, passed: 1 - spared, filterBytes: filterBytes * l.rowsKept(scan.Filter) / l.GroupRows}
		index.probes, index.ReadBytesPerQuery = append(index.probes, p), index.ReadBytesPerQuery+scan.Weight*p.filterBytes/l.Queries
	}
	return index
}

// falsePositives fits Parquet's split-block filter from 10 to 20 bits a value: 1.3% down to 0.04%.
func falsePositives(bitsPerValue float64) float64 { return 0.013 * math.Pow(10/bitsPerValue, 5) }

func (l Lookups) rowsKept(filter predicate.Filter) (rows float64) {
	for i := range l.Units {
		if prune.Reaches(filter, &l.Units[i]) {
			rows += float64(l.Units[i].Rows)
		}
	}
	return rows
}

// Step gives the advice with its figures.
func (i Index) Step(engine string) rules.Step {
	return rules.Step{
		Rule:     "index",
		Question: fmt.Sprintf("Index %s?", i.Name),
		Answer:   fmt.Sprintf("Yes: Bloom filters of %s save %s a query.", phrase.Bytes(i.Bytes), phrase.Bytes(i.SavedBytesPerQuery)),
		Detail: fmt.Sprintf("The order cannot serve these lookups, and %s reads Bloom filters. "+
			"Other writers must be told to write them too, or new files will have none.", engine),
	}
}

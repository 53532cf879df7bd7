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
	// falsePositives is the share of absent values that the rewriter's filters let through, at most.
	falsePositives = 0.01
)

// Index is a Bloom filter on a column, in every row group. Its figures are predicted.
type Index struct {
	Column int    `json:"-"`
	Name   string `json:"column"`
	// Bytes is what the filters add to the table.
	Bytes float64 `json:"bytes"`
	// SavedBytesPerQuery is averaged over all of the table's queries, net of reading the filters.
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

// Choose picks indexes one at a time, each the best given those before. It takes and gives the
// bytes that one run of each scan reads.
func (l Lookups) Choose(read []float64) (chosen []Index, after []float64) {
	candidates := l.candidates()
	after = slices.Clone(read)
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
	return chosen, after
}

// Spare lowers the bytes that each of Lookups.Scans reads to what it reads with the index.
func (i Index) Spare(read []float64) {
	for _, p := range i.probes {
		read[p.scan] = p.read(read[p.scan])
	}
}

// probe is what an index does to a scan that can use it.
type probe struct {
	scan int
	// passed is the share of the row groups, of those that min and max leave, which the filter leaves too.
	passed      float64
	filterBytes float64
}

func (p probe) read(without float64) float64 { return without*p.passed + p.filterBytes }

func (i Index) saving(scans []workload.Scan, read []float64) (was, saved float64) {
	for _, p := range i.probes {
		was += scans[p.scan].Weight * read[p.scan]
		saved += scans[p.scan].Weight * (read[p.scan] - p.read(read[p.scan]))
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

func (l Lookups) candidate(column int) Index {
	c := Index{Column: column, Name: l.Sample.Schema[column].Name()}
	var distinct, reach float64
	var groups []float64
	for i, scan := range l.Scans {
		lookup := scan.Filter.Only(func(other int) bool { return other == column })
		points, equality := lookup.Set.Points()
		if lookup.Op != predicate.OpIn || !equality {
			continue
		}
		if distinct == 0 {
			distinct = max(1, l.Sample.Distinct(column))
		}
		// The rows with these values lie somewhere in the units whose bounds admit them.
		rows, admitted := float64(l.Sample.TableRows), max(1, l.rowsKept(lookup))
		matches := max(l.Sample.Selectivity(lookup), float64(len(points))/distinct) * rows
		spared := math.Exp(-matches/admitted*l.GroupRows) * math.Pow(1-falsePositives, float64(len(points)))
		c.probes = append(c.probes, probe{scan: i, passed: 1 - spared})
		groups, reach = append(groups, l.rowsKept(scan.Filter)/l.GroupRows), reach+min(1, admitted/rows)
	}
	if len(c.probes) == 0 {
		return c
	}
	// A row group draws its rows from the values within its bounds.
	within := max(1, distinct*reach/float64(len(c.probes)))
	each := float64(pqcolumn.BloomBytes(int(within * -math.Expm1(-l.GroupRows/within))))
	c.Bytes = each * l.rowsKept(predicate.Filter{}) / l.GroupRows
	for i := range c.probes {
		c.probes[i].filterBytes = each * groups[i]
	}
	return c
}

func (l Lookups) rowsKept(filter predicate.Filter) (rows float64) {
	for i := range l.Units {
		if prune.MayMatch(filter, l.Units[i].Bounds) {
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

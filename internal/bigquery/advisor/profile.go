package advisor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/phrase"
	"floorplan/internal/predicate"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/workload"
)

// assumedBytes stands in for the size of a table of which the exports give no hint.
const assumedBytes = 100e9

// profile is a table together with what the log does to it.
type profile struct {
	*catalog.Table
	usage workload.Usage
	reads []read
	// columns holds those that are filtered on, by leaf.
	columns map[int]*column
	// bytes is the table's logical size, and leafShares each leaf's part of it.
	bytes       float64
	leafShares  []float64
	lookups     []lookup
	assumed     []string
	sizeGuessed bool
	// sample is nil unless the user gave one.
	sample *sample.Sample
}

// read is one scan, with what it cost.
type read struct {
	workload.Scan
	job Job
	// width is the share of the table's bytes that lie in the scan's columns. A change is also billed
	// all of each partition that it touches, which adds 1.
	width float64
	wants map[int]want
	// sought holds the analyzer for each leaf by which the scan looks rows up.
	sought map[int]string
	// billed and dollars are for one run, under today's design.
	billed, dollars float64
}

// flat is the scan's weight in decisions: what all its runs would read with no layout at all.
// Today's bytes would hide the very filters that today's design serves.
func (r read) flat() float64 { return r.Weight * r.width }

func newProfile(t *catalog.Table, usage workload.Usage, jobs []Job) *profile {
	p := &profile{Table: t, usage: usage, columns: map[int]*column{}, bytes: float64(t.Bytes)}
	for _, scan := range usage.Scans {
		if scan.Filter = p.byIngestionTime(scan.Filter); jobs[scan.Query].Free {
			scan.Columns = nil
		}
		p.reads = append(p.reads, read{Scan: scan, job: jobs[scan.Query]})
	}
	p.shareOutBytes(t.Leaves())
	p.studyColumns()
	p.findLookups()
	if p.bytes == 0 && p.reads != nil {
		p.inferSize()
	}
	if t.GrainGuessed {
		p.assume("No export gives the period or range of today's partitions: add the ddl column of TABLES.")
	}
	return p
}

func (p *profile) assume(format string, args ...any) {
	p.assumed = append(p.assumed, fmt.Sprintf(format, args...))
}

// leaf finds a top-level scalar column in the schema, or gives -1.
func (p *profile) leaf(name string) int {
	return slices.IndexFunc(p.Schema, func(c schema.Column) bool { return len(c.Path) == 1 && c.Path[0] == name })
}

// byIngestionTime restates conditions on _PARTITIONDATE as ones on _PARTITIONTIME.
func (p *profile) byIngestionTime(filter predicate.Filter) predicate.Filter {
	if p.Today.Partition.Column != catalog.IngestionTime {
		return filter
	}
	date, stamp := p.leaf(catalog.IngestionDate), p.leaf(catalog.IngestionTime)
	return filter.Map(func(leaf int, set predicate.Set) predicate.Filter {
		if leaf != date {
			return predicate.In(leaf, set)
		}
		return predicate.In(stamp, daysAsTimestamps(set, p.Schema[date].Type, p.Schema[stamp].Type))
	})
}

// shareOutBytes sizes the columns, which no view does. Those of fixed size are exact, and the
// others divide what is left of a row.
func (p *profile) shareOutBytes(leaves []catalog.Leaf) {
	var fixed, guessed float64
	for _, leaf := range leaves {
		if leaf.Guessed {
			guessed += leaf.Bytes
		} else {
			fixed += leaf.Bytes
		}
	}
	stretch := 1.0
	if p.Rows > 0 && guessed > 0 && p.bytes/float64(p.Rows) > fixed {
		stretch = (p.bytes/float64(p.Rows) - fixed) / guessed
	}
	p.leafShares = make([]float64, len(leaves))
	for i, leaf := range leaves {
		if p.leafShares[i] = leaf.Bytes / (fixed + guessed*stretch); leaf.Guessed {
			p.leafShares[i] *= stretch
		}
	}
	for i := range p.reads {
		r := &p.reads[i]
		if r.width = 0; r.Changes && !r.job.Free {
			r.width = 1
		}
		for _, leaf := range r.Columns {
			r.width += p.leafShares[leaf]
		}
	}
}

// inferSize works back from what the jobs were billed. A join's bill may be another table's.
func (p *profile) inferSize() {
	var alone, joined []float64
	for _, r := range p.reads {
		if r.job.Bytes == 0 || r.width == 0 {
			continue
		}
		size := float64(r.job.Bytes) / r.width / p.partitionShare(r.wants, p.Today.Partition)
		if r.Joins == nil {
			alone = append(alone, size)
		} else {
			joined = append(joined, size)
		}
	}
	if alone == nil {
		alone = joined
	}
	if p.bytes = quantile(alone, 0.5); p.bytes == 0 {
		p.bytes, p.sizeGuessed = assumedBytes, true
	}
	p.assume("No export gives the table's size, so it is taken as %s: add table_storage.", phrase.Bytes(p.bytes))
}

// quantile sorts its argument. It is zero when there are no figures.
func quantile(figures []float64, q float64) float64 {
	if len(figures) == 0 {
		return 0
	}
	slices.Sort(figures)
	return figures[min(int(q*float64(len(figures))), len(figures)-1)]
}

// share is the part of the scans, weighed by their flat bytes, that pass a test.
func (p *profile) share(test func(read) bool) float64 {
	var passed, all float64
	for _, r := range p.reads {
		if all += r.flat(); test(r) {
			passed += r.flat()
		}
	}
	return passed / cmp.Or(all, 1)
}

// ranAt is when a scan ran, or else the end of the table's data, in seconds.
func ranAt(ran time.Time, otherwise float64) float64 {
	if ran.IsZero() {
		return otherwise
	}
	return seconds(ran)
}

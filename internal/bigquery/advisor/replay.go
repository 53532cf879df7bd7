package advisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/layout"
	"floorplan/internal/phrase"
	"floorplan/internal/rules"
	"floorplan/internal/search"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// overruling is the share of today's bytes that the search's design must save beyond the rules'.
// Less than that is within what a sample, whose units are coarser than blocks, gets wrong.
const overruling = 0.02

func (p *profile) blockRows() int64 {
	return max(1, int64(catalog.BlockBytes*float64(p.sample.TableRows)/p.bytes))
}

// byReplay searches the sample, and sets what it finds against the rules' designs.
func (p *profile) byReplay(ctx context.Context, ruled catalog.Design) (contest, error) {
	found, err := p.search(ctx)
	if err != nil {
		return contest{}, err
	}
	c := contest{basis: ByReplay, designs: []catalog.Design{ruled, p.designWith(p.Today.Partition)}, shares: p.replayedShares}
	today, err := c.shares(p.Today)
	if err != nil {
		return contest{}, err
	}
	before := p.outcomeOf(p.Today, today, today, nil).bytes
	var outcomes []outcome
	for _, d := range slices.Concat(c.designs, found) {
		then, err := c.shares(d)
		if err != nil {
			return contest{}, err
		}
		outcomes = append(outcomes, p.outcomeOf(d, today, then, nil))
	}
	best := slices.MinFunc(outcomes, func(a, b outcome) int { return cmp.Compare(a.bytes, b.bytes) })
	note := rules.Step{
		Rule: "replay", Question: "What does the replay find?", Answer: "Nothing much better than the rules' answer.",
		Detail: fmt.Sprintf("The log was replayed on %s, in logical bytes.", phrase.Plural(p.sample.Rows, "sampled row")),
	}
	if outcomes[0].bytes-best.bytes > overruling*before {
		c.designs = slices.Insert(c.designs, 0, best.design)
		note.Answer = fmt.Sprintf("%s, which reads %s than the rules' %s.", best.design.Spec(), phrase.Change(outcomes[0].bytes, best.bytes), ruled.Spec())
	}
	c.notes = []rules.Step{note}
	return c, nil
}

// search gives the designs that the search for Parquet finds when BigQuery is its target.
func (p *profile) search(ctx context.Context) ([]catalog.Design, error) {
	problem := search.Problem{Sample: p.sample, Target: p.Target(), Sizes: layout.Sizes{GroupRows: p.blockRows()}}
	for _, share := range p.leafShares {
		problem.RowBytes = append(problem.RowBytes, share*p.bytes/float64(p.sample.TableRows))
	}
	for _, r := range p.reads {
		r.Filter = p.sample.Drawn(r.Filter)
		problem.Scans = append(problem.Scans, r.Scan)
	}
	result, err := search.Run(ctx, problem)
	if err != nil {
		return nil, err
	}
	var designs []catalog.Design
	for _, candidate := range result.Ranking {
		d, err := p.DesignOf(candidate.Layout.Spec)
		if err != nil {
			return nil, err
		}
		// A table keeps the partitions that it has unless others are better, and a small one gets none.
		if !d.Partition.Exists() || p.bytes < largeBytes || p.tiedToIngestion(nil) || p.tooFine(p.partitions(d.Partition)) {
			d.Partition = p.Today.Partition
		}
		if d.Cluster != nil || d.Partition != p.Today.Partition {
			designs = append(designs, d)
		}
	}
	return designs, nil
}

// replayedShares prunes simulated blocks, with the conditions on a design's own columns alone.
func (p *profile) replayedShares(d catalog.Design) (shares, error) {
	drawn := func(name string) bool { return p.leaf(name) >= 0 && p.sample.Columns[p.leaf(name)] != nil }
	if slices.ContainsFunc(d.Cluster, func(name string) bool { return !drawn(name) }) {
		return p.modelledShares(d), nil
	}
	// No sample has the time of ingestion, so such partitions are modelled, and the sample stands for one.
	replayed, modelled := d, catalog.Partitioning{}
	if !drawn(d.Partition.Column) {
		replayed.Partition, modelled = modelled, d.Partition
	}
	frozen, err := p.sample.Freeze(replayed.Spec())
	if err != nil {
		return nil, err
	}
	oneEach := slices.Repeat([]float64{1}, len(p.Schema))
	units, err := search.Simulate(p.sample, frozen, p.blockRows()*int64(p.partitions(modelled)), oneEach)
	if err != nil {
		return nil, err
	}
	scans := search.Assume(p.rowScans(replayed), p.sample)
	s := make(shares, len(p.reads))
	for i, rows := range search.Replay(units, scans, target.Target{MinScanBytes: float64(p.blockRows())}) {
		r := scans[i].Query
		s[r] += scans[i].Weight * min(1, rows/float64(p.sample.TableRows)) * p.partitionShare(p.reads[r].wants, modelled)
	}
	for i, r := range p.reads {
		s[i] = p.billedShare(r, d, s[i])
	}
	return s, nil
}

// rowScans restates the reads so that a replay counts their rows. Query is the index of the read.
func (p *profile) rowScans(d catalog.Design) []workload.Scan {
	prunes := func(leaf int) bool {
		name := p.Schema[leaf].Name()
		return name == d.Partition.Column || slices.Contains(d.Cluster, name)
	}
	scans := make([]workload.Scan, len(p.reads))
	for i, r := range p.reads {
		unbound := slices.DeleteFunc(slices.Clone(r.Unbound), func(parameter workload.Parameter) bool { return !prunes(parameter.Column) })
		scans[i] = workload.Scan{Query: i, Filter: r.Filter.Only(prunes), Unbound: unbound, Columns: []int{0}, Weight: 1}
	}
	return scans
}

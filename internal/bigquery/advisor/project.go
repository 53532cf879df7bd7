package advisor

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/findings"
	"floorplan/internal/progress"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// Options adjust the advice.
type Options struct {
	Prices Prices
	// Only narrows the report to some tables.
	Only []*catalog.Table
	// Samples hold some rows of some tables.
	Samples map[*catalog.Table]*table.Snapshot
	// ExpireDays, unless zero, asks for partitions older than that to be deleted.
	ExpireDays float64
	// LogDays is the span of jobs that have no times.
	LogDays float64
}

// Report is the advice for a folder of exports.
type Report struct {
	Queries workload.Coverage `json:"queries"`
	// Days is the span of the jobs, and Projects those that ran them.
	Days                 float64  `json:"days"`
	Projects             []string `json:"projects"`
	Prices               Prices   `json:"prices"`
	SavedDollarsPerMonth float64  `json:"saved_dollars_per_month"`
	// Findings are about the exports themselves.
	Findings []findings.Finding `json:"findings"`
	// Tables are ranked by the money saved each month.
	Tables []Advice `json:"tables"`
}

// Count is the number of findings, of the exports and of all tables, that have one of some codes.
func (r *Report) Count(codes []findings.Code) (n int) {
	all := slices.Clone(r.Findings)
	for _, t := range r.Tables {
		all = append(all, t.Findings...)
	}
	for _, finding := range all {
		if slices.Contains(codes, finding.Code) {
			n++
		}
	}
	return n
}

// Advise audits and advises each table.
func (e *Exports) Advise(ctx context.Context, o Options) (*Report, error) {
	s := settings{Prices: o.Prices.OrDefault(), days: e.span(ctx, o.LogDays), projects: e.projects, expireDays: o.ExpireDays}
	s.unread = e.coverage.Total - e.coverage.Understood
	profiles := make([]*profile, len(e.stored))
	if err := inParallel(len(profiles), func(i int) error {
		p := e.profile(e.stored[i])
		if profiles[i] = p; o.Samples[p.Table] == nil || p.reads == nil {
			return ctx.Err()
		}
		return p.useSample(ctx, o.Samples[p.Table])
	}); err != nil {
		return nil, err
	}
	apportion(profiles, e.jobs, s.Prices)
	profiles = slices.DeleteFunc(profiles, func(p *profile) bool { return o.Only != nil && !slices.Contains(o.Only, p.Table) })

	report := &Report{
		Queries: e.coverage, Days: s.days, Projects: e.projects, Prices: s.Prices,
		Findings: e.findings, Tables: make([]Advice, len(profiles)),
	}
	step := progress.Start(ctx, "Advising", int64(len(profiles)))
	defer step.Done()
	if err := inParallel(len(profiles), func(i int) (err error) {
		defer step.Add(1)
		report.Tables[i], err = profiles[i].decide(ctx, s)
		return cmp.Or(err, ctx.Err())
	}); err != nil {
		return nil, err
	}
	slices.SortStableFunc(report.Tables, func(a, b Advice) int {
		return cmp.Or(cmp.Compare(b.SavedDollarsPerMonth, a.SavedDollarsPerMonth), cmp.Compare(b.DollarsPerMonth, a.DollarsPerMonth))
	})
	for _, t := range report.Tables {
		report.SavedDollarsPerMonth += t.SavedDollarsPerMonth
	}
	return report, nil
}

func inParallel(n int, job func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range n {
		group.Go(func() error { return job(i) })
	}
	return group.Wait()
}

func (p *profile) decide(ctx context.Context, s settings) (Advice, error) {
	ruled := p.byRules()
	if p.sample == nil {
		return p.advise(ruled, p.byFormula(ruled), s)
	}
	c, err := p.byReplay(ctx, ruled)
	if err != nil {
		return Advice{}, fmt.Errorf("replaying the jobs of %s: %w", p.Name, err)
	}
	return p.advise(ruled, c, s)
}

// span is never under a day, lest a burst of jobs be taken for the rate of a whole month.
func (e *Exports) span(ctx context.Context, logDays float64) float64 {
	const assumedDays = 30
	if logDays == 0 && e.first.IsZero() {
		progress.Warn(ctx, "the jobs have no creation_time, so they are taken to span %d days: --log-days corrects that", assumedDays)
		return assumedDays
	}
	return cmp.Or(logDays, max(1, e.last.Sub(e.first).Seconds()/day))
}

// Package search ranks layouts by replaying a log on a sample. Candidates are found with the
// earlier part of the log, and scored on the rest.
package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"floorplan/internal/demand"
	"floorplan/internal/layout"
	"floorplan/internal/progress"
	"floorplan/internal/prune"
	"floorplan/internal/sample"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

const (
	// maxUnits bounds a simulated table. In a larger one, a simulated unit stands for several.
	maxUnits = 2048
	// simplerWins is the saving that a learned layout must show over the best plain one, which is easier to keep.
	simplerWins = 0.05
	// A log with fewer scans than shortLog is held out a quarter at a time, in turn.
	shortLog = 200
	quarters = 4
)

// Problem is a table, a log and what reads them.
type Problem struct {
	// Sample has the filter columns, and those of Priced.
	Sample *sample.Sample
	// Scans are in the order in which they ran.
	Scans []workload.Scan
	// RowBytes is what a row of each column stores, on average, by schema index.
	RowBytes []float64
	Target   target.Target
	// Sizes that are zero are chosen.
	Sizes layout.Sizes
	// Priced layouts are ranked beside those that the search finds.
	Priced []layout.Spec
	// Quick settles for a greedy tree.
	Quick bool
}

// Candidate is a layout and what the replay made of it.
type Candidate struct {
	Layout layout.Layout
	// Units are simulated, with today's bytes for a row.
	Units []table.Unit
	// Unseen has the bytes read by one run of each of Result.HeldOut, and Score their total over all runs.
	Unseen []float64
	Score  float64
}

// Result is the ranking.
type Result struct {
	Sizes layout.Sizes
	// Ranking is best first. It has the layout none: today's order, cut into units of Sizes.
	Ranking []Candidate
	// Best is the simplest candidate, none aside, that is nearly as good as any. It is nil if there is no other.
	Best *Candidate
	// HeldOut are the scans that were scored, moved to the coming month where they follow the clock.
	HeldOut []workload.Scan
}

// Find gives the candidate with a spec, or nil.
func (r *Result) Find(spec layout.Spec) *Candidate {
	if i := slices.IndexFunc(r.Ranking, func(c Candidate) bool { return c.Layout.Spec.String() == spec.String() }); i >= 0 {
		return &r.Ranking[i]
	}
	return nil
}

// Run searches. The same problem gives the same result.
func Run(ctx context.Context, p Problem) (*Result, error) {
	defer progress.Start(ctx, "Searching", 0).Done()
	p.Scans = age(Thin(Assume(p.Scans, p.Sample), maxScans, p.RowBytes), p.Sample.Schema)
	s := searcher{Problem: p}
	s.prepare()
	specs := slices.Concat([]layout.Spec{{Kind: layout.None}}, p.Priced)
	var found []layout.Spec
	if len(s.model.Axes) > 0 && slices.ContainsFunc(s.Target.Kinds, func(k layout.Kind) bool { return k != layout.Learned }) {
		found = newExplorer(s.model, s.Sizes.GroupRows).explore(&s.Problem)
	}
	for _, spec := range slices.Concat(specs, found, s.trees(found)) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := s.consider(spec); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(s.result.Ranking, func(a, b Candidate) int { return cmp.Compare(a.Score, b.Score) })
	s.result.Best = s.surest()
	return &s.result, s.refine()
}

type searcher struct {
	Problem
	// folds are the parts of the log that are held out. model has not seen the last; whole has seen all.
	folds        [][2]int
	model, whole *demand.Model
	result       Result
}

func (s *searcher) prepare() {
	n := len(s.Scans)
	s.folds = [][2]int{{n - n/quarters, n}}
	if n < shortLog {
		s.folds = nil
		for i, folds := 0, min(quarters, n); i < folds; i++ {
			s.folds = append(s.folds, [2]int{i * n / folds, (i + 1) * n / folds})
		}
	}
	for _, fold := range s.folds {
		s.result.HeldOut = append(s.result.HeldOut, s.Scans[fold[0]:fold[1]]...)
	}
	if s.Sizes.GroupRows == 0 && n > 0 && s.Sample.Rows > 0 {
		s.Sizes.GroupRows = s.chooseGroupRows(s.fit([2]int{}, minGroupRows))
	}
	var rowBytes float64
	for _, bytes := range s.RowBytes {
		rowBytes += bytes
	}
	s.Sizes = CompleteSizes(s.Sizes, rowBytes, s.Target)
	s.result.Sizes = s.Sizes
	s.whole = s.fit([2]int{}, s.Sizes.GroupRows)
	if s.model = s.whole; n >= shortLog {
		s.model = s.fit(s.folds[0], s.Sizes.GroupRows)
	}
}

// fit models the scans outside a fold.
func (s *searcher) fit(without [2]int, groupRows int64) *demand.Model {
	var queries []demand.Query
	for i, scan := range s.Scans {
		if (i < without[0] || i >= without[1] || len(s.Scans) == 1) && s.Sample.Rows > 0 {
			queries = append(queries, demand.Query{Filter: scan.Filter, Bytes: scan.Weight * BytesPerRow(scan, s.RowBytes) * s.shareInBuckets(scan)})
		}
	}
	return demand.Fit(s.Sample, queries, int(s.Sample.TableRows/resolvable(s.Sample, groupRows, maxUnits)))
}

// shareInBuckets is the part of the sample that the table's buckets leave for a layout to prune.
func (s *searcher) shareInBuckets(scan workload.Scan) float64 {
	var reached, all float64
	for _, part := range s.Sample.Parts {
		rows := float64(part.Rows) * part.Weight
		if all += rows; prune.InBuckets(scan.Filter, part.Buckets) {
			reached += rows
		}
	}
	return reached / all
}

// trees lists the learned layouts to try. One tree cuts time as well as any period does, unless it
// must be repeated within the table's partitions. A single scan leaves none to test a tree on.
func (s *searcher) trees(found []layout.Spec) []layout.Spec {
	if !slices.Contains(s.Target.Kinds, layout.Learned) || len(s.model.Axes) == 0 || len(s.Scans) == 1 {
		return nil
	}
	specs := []layout.Spec{{Kind: layout.Learned}}
	if i := slices.IndexFunc(found, func(spec layout.Spec) bool { return spec.Partition != nil }); i >= 0 && len(s.Sample.Parts) > 1 {
		specs = append(specs, layout.Spec{Partition: found[i].Partition, Kind: layout.Learned})
	}
	return specs
}

// consider scores a spec and adds it to the ranking.
func (s *searcher) consider(spec layout.Spec) (err error) {
	if s.result.Find(spec) != nil {
		return nil
	}
	var c Candidate
	if spec.Kind == layout.Learned {
		return s.considerTree(spec)
	}
	if c.Layout, err = s.Sample.Freeze(spec); err != nil {
		return err
	}
	if c.Units, err = Simulate(s.Sample, c.Layout, s.Sizes.GroupRows, s.RowBytes); err != nil {
		return err
	}
	s.add(c, Replay(c.Units, s.result.HeldOut, s.Target))
	return nil
}

// considerTree scores a greedy tree and, if that is neither a clear winner nor hopeless, a careful one.
func (s *searcher) considerTree(spec layout.Spec) error {
	const careGains = 1.3 // the most that care has been seen to gain over greed
	c, unseen, err := s.scoreTree(spec, false)
	if err != nil || c.Layout.Tree == nil {
		return err
	}
	if rival := simplest(s.result.Ranking, anyLayout); rival != nil && !s.Quick {
		if behind := Total(s.result.HeldOut, unseen) / (1 - simplerWins) / rival.Score; behind > 1 && behind < careGains {
			c, unseen, err = s.scoreTree(spec, true)
		}
	}
	if c.Layout.Tree != nil {
		s.add(c, unseen)
	}
	return err
}

// scoreTree replays each fold on a tree that has not seen it.
func (s *searcher) scoreTree(spec layout.Spec, careful bool) (c Candidate, unseen []float64, err error) {
	for _, fold := range s.folds {
		model := s.model
		if len(s.folds) > 1 {
			model = s.fit(fold, s.Sizes.GroupRows)
		}
		grown, err := s.grow(model, spec, careful)
		if err != nil {
			return Candidate{}, nil, err
		}
		if unseen = append(unseen, Replay(grown.Units, s.Scans[fold[0]:fold[1]], s.Target)...); grown.Layout.Tree != nil {
			c = grown
		}
	}
	return c, unseen, nil
}

func (s *searcher) grow(model *demand.Model, spec layout.Spec, careful bool) (c Candidate, err error) {
	c.Layout = learned(model, spec.Partition, s.Sizes.GroupRows, careful)
	c.Units, err = Simulate(s.Sample, c.Layout, s.Sizes.GroupRows, s.RowBytes)
	return c, err
}

func (s *searcher) add(c Candidate, unseen []float64) {
	c.Unseen, c.Score = unseen, Total(s.result.HeldOut, unseen)
	s.result.Ranking = append(s.result.Ranking, c)
}

// refine grows each tree that may be used again, from the whole log and with care. It keeps the
// score of the tree that had not seen the held-out scans.
func (s *searcher) refine() error {
	for i := range s.result.Ranking {
		c := &s.result.Ranking[i]
		priced := slices.ContainsFunc(s.Priced, func(spec layout.Spec) bool { return spec.String() == c.Layout.Spec.String() })
		if c.Layout.Tree == nil || c != s.result.Best && !priced {
			continue
		}
		grown, err := s.grow(s.whole, c.Layout.Spec, !s.Quick)
		if err != nil {
			return err
		}
		if grown.Layout.Tree != nil {
			c.Layout, c.Units = grown.Layout, grown.Units
		}
	}
	return nil
}

func anyLayout(*Candidate) bool { return true }

// surest is the simplest candidate, unless that is a tree whose lead over the plain layouts may be
// the luck of a short log.
func (s *searcher) surest() *Candidate {
	const z90 = 1.28 // one-sided
	ranking := s.result.Ranking
	best := simplest(ranking, anyLayout)
	plain := simplest(ranking, func(c *Candidate) bool { return c.Layout.Tree == nil })
	if plain == nil || plain == best {
		return best
	}
	lead, variance := plain.Score-best.Score, 0.0
	for i, scan := range s.result.HeldOut {
		pull := scan.Weight*(plain.Unseen[i]-best.Unseen[i]) - lead/float64(len(s.result.HeldOut))
		variance += pull * pull
	}
	if lead < z90*math.Sqrt(variance) {
		return plain
	}
	return best
}

// simplest handicaps each layout by how much harder it is to keep and to explain.
func simplest(ranking []Candidate, eligible func(*Candidate) bool) (best *Candidate) {
	handicapped := func(c *Candidate) float64 {
		spec := c.Layout.Spec
		if spec.Kind == layout.Learned {
			return c.Score / (1 - simplerWins)
		}
		parts := len(spec.Fitted())
		if spec.Partition != nil {
			parts++
		}
		return c.Score * (1 + keyWorth*float64(parts)/4)
	}
	for i := range ranking {
		if c := &ranking[i]; !c.Layout.Spec.IsNone() && eligible(c) && (best == nil || handicapped(c) < handicapped(best)) {
			best = c
		}
	}
	return best
}

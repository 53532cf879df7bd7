package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"floorplan/internal/layout"
	"floorplan/internal/plan"
	"floorplan/internal/rules"
	"floorplan/internal/schema"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// repeatedJoins is how often a join must be logged to be worth binding two tables to.
const repeatedJoins = 3

// pairing is an equi-join of two of the advised tables.
type pairing [2]side

type side struct {
	*Advice
	column int
	// joins counts the statements that join it so, and bytes is what they read of it, unpruned.
	joins, bytes float64
	scans        []workload.Scan
}

func (p *pairing) side(a *Advice) *side {
	return &p[slices.IndexFunc(p[:], func(s side) bool { return s.Advice == a })]
}

// pairJoins gives each table at most one partner: the joins that move the most bytes choose first.
func pairJoins(tables []*Advice) {
	var pairings []*pairing
	for i, a := range tables {
		for _, b := range tables[i+1:] {
			pairings = append(pairings, joinsBetween(a, b)...)
		}
	}
	moved := func(p *pairing) float64 { return min(p[0].bytes, p[1].bytes) }
	slices.SortStableFunc(pairings, func(x, y *pairing) int { return cmp.Compare(moved(y), moved(x)) })
	for _, p := range pairings {
		if min(p[0].joins, p[1].joins) >= repeatedJoins && p[0].join == nil && p[1].join == nil {
			p[0].join, p[1].join = p, p
		}
	}
}

func joinsBetween(a, b *Advice) (pairings []*pairing) {
	byColumns := map[[2]int]*pairing{}
	tables := [2]*Advice{a, b}
	for own, t := range tables {
		other := tables[1-own]
		for _, scan := range t.Usage.Scans {
			for _, join := range scan.Joins {
				key, err := other.Snapshot.Schema.Key(schema.Path{join.Key})
				if err != nil || !other.isNamed(join.Table) || !t.Snapshot.Schema[join.Column].Orderable() {
					continue
				}
				var columns [2]int
				columns[own], columns[1-own] = join.Column, key
				if byColumns[columns] == nil {
					byColumns[columns] = &pairing{{Advice: a, column: columns[0]}, {Advice: b, column: columns[1]}}
					pairings = append(pairings, byColumns[columns])
				}
				s := &byColumns[columns][own]
				s.joins, s.scans = s.joins+scan.Weight, append(s.scans, scan)
				s.bytes += scan.Weight * search.BytesPerRow(scan, t.RowBytes) * float64(t.Today.Rows)
			}
		}
	}
	return pairings
}

// shuffled is what all the logged joins move of one side: the rows that pass its filters.
func (s *side) shuffled() (bytes float64) {
	for _, scan := range search.Thin(s.scans, 200, s.RowBytes) {
		bytes += scan.Weight * search.BytesPerRow(scan, s.RowBytes) * float64(s.Today.Rows) * s.Sample.Selectivity(scan.Filter)
	}
	return bytes
}

// bucket weighs the join of which this table is the first side, and advises both sides alike.
func (a *Advice) bucket(ctx context.Context, options Options) error {
	p := a.join
	if p == nil || p[0].Advice != a || options.Layout != nil {
		return nil
	}
	shuffled := p[0].shuffled() + p[1].shuffled()
	for i, s := range p {
		s.Figures.Join = &rules.Join{
			Key: s.path(s.column).String(), Other: p[1-i].Name, Bytes: float64(s.Today.Bytes), OtherBytes: float64(p[1-i].Today.Bytes),
			ShuffledBytes: shuffled / p[0].joins, BroadcastBytes: options.BroadcastBytes, Obstacle: p.obstacle(options.Target),
			HotShare: max(p[0].Sample.TopShare(p[0].column), p[1].Sample.TopShare(p[1].column)),
		}
	}
	bucketing := a.Figures.Join.Bucket()
	if bucketing.Refusal != "" {
		return nil
	}
	var layouts [2]layout.Layout
	var units [2][]table.Unit
	var lost float64
	for i, s := range p {
		var err error
		layouts[i] = layout.Layout{Spec: layout.Spec{Kind: layout.Bucket, Buckets: bucketing.Buckets, Columns: []schema.Path{s.path(s.column)}}, Hash: s.hash()}
		if units[i], err = search.Simulate(s.Sample, layouts[i], s.Sizes.GroupRows, s.RowBytes); err != nil {
			return err
		}
		lost += search.Total(s.Scans, search.Replay(units[i], s.Scans, options.Target)) - s.BytesAfter*s.Queries
	}
	for i, s := range p {
		if s.Figures.Join.LostBytes = lost / p[0].joins; s.Figures.Join.Bucket().Refusal != "" {
			continue
		}
		if err := s.adopt(ctx, layouts[i], units[i], options); err != nil {
			return err
		}
	}
	return nil
}

func (a *Advice) hash() layout.Hash {
	if a.Snapshot.Format == table.Iceberg {
		return layout.IcebergHash
	}
	return layout.SparkHash
}

// obstacle says why buckets would save no shuffle, if they would not.
func (p *pairing) obstacle(engine target.Target) string {
	left, right := p[0].Snapshot, p[1].Snapshot
	key, other := left.Schema[p[0].column], right.Schema[p[1].column]
	// An engine that was not named may be Spark, and buckets cost nothing where no order is given up for them.
	worthTrying := engine.Name == target.Generic().Name && !p[0].Changes() && !p[1].Changes()
	switch {
	case !engine.BucketedJoins && !worthTrying:
		return fmt.Sprintf("the %s engine makes no use of buckets; spark and trino do (--engine)", engine.Name)
	case left.Format == table.Delta || right.Format == table.Delta:
		return "a Delta table cannot declare buckets, so the join would shuffle anyway"
	case left.Format != right.Format:
		return "Iceberg and plain Parquet hash keys differently, so the join would shuffle anyway"
	case left.Format == table.Parquet && !engine.SparkBuckets && !worthTrying:
		return engine.Name + " reads Iceberg's buckets but not Spark's, so the join would shuffle anyway"
	case key.Type != other.Type:
		return fmt.Sprintf("%s.%s is %s and %s.%s is %s, so the join would shuffle anyway", left.Name, key.Name(), key.Type, right.Name, other.Name(), other.Type)
	case !p[0].hash().Accepts(key.Type):
		return fmt.Sprintf("the engine cannot bucket a key of type %s", key.Type)
	}
	return ""
}

// adopt replaces the advice with a bucket layout. Writers keep buckets themselves, so it has no rent.
func (a *Advice) adopt(ctx context.Context, l layout.Layout, units []table.Unit, options Options) error {
	today, err := a.readToday(ctx, a.Search.HeldOut)
	if err != nil {
		return err
	}
	a.Reason, a.Rent, a.Layout, a.Units, a.Plan = "", nil, l.Spec, units, plan.TableFor(a.Snapshot, l, a.Sizes)
	gain := gainOver(today, search.Replay(units, a.Search.HeldOut, options.Target), a.Search.HeldOut)
	a.Ranking = append(a.Ranking, Ranked{Layout: l.Spec, BytesPerQuery: a.BytesBefore / gain.Times, Gain: gain})
	a.markChosen()
	if err := a.rehearse(ctx, options); err != nil {
		return err
	}
	return a.compare(ctx)
}

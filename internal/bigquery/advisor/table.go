package advisor

import (
	"cmp"
	"fmt"
	"slices"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/layout"
	"floorplan/internal/phrase"
	"floorplan/internal/rent"
	"floorplan/internal/rules"
)

// settings are what all tables share.
type settings struct {
	Prices
	// days is the span of the log, and projects those whose jobs it holds.
	days     float64
	projects []string
	// unread counts the jobs that were not understood.
	unread int64
	// expireDays, unless zero, is how long the user wants partitions kept.
	expireDays float64
}

func (s settings) monthly(total float64) float64 { return total / s.days * rent.DaysPerMonth }

// contest is the designs to choose among, the preferred first, and a way to price any design.
type contest struct {
	basis   Basis
	designs []catalog.Design
	shares  func(catalog.Design) (shares, error)
	// notes follow the rules in the explanation.
	notes []rules.Step
}

func (p *profile) byFormula(ruled catalog.Design) contest {
	return contest{
		basis:   ByRules,
		designs: []catalog.Design{ruled, p.designWith(p.Today.Partition)},
		shares:  func(d catalog.Design) (shares, error) { return p.modelledShares(d), nil },
	}
}

// verdict is the outcome of a contest. The index counts in then, but not in choosing the design.
type verdict struct {
	today, then outcome
	index       *catalog.Index
	objections  []string
}

func (p *profile) judge(c contest, s settings) (verdict, error) {
	now, err := c.shares(p.Today)
	if err != nil {
		return verdict{}, err
	}
	v := verdict{today: p.outcomeOf(p.Today, now, now, nil), index: p.indexFor(p.unindexed())}
	v.then = p.outcomeOf(p.Today, now, now, v.index)
	for _, d := range slices.CompactFunc(c.designs, catalog.Design.Equal) {
		if d.Equal(p.Today) {
			break
		}
		then, err := c.shares(d)
		if err != nil {
			return verdict{}, err
		}
		objection := p.objection(v.today, p.outcomeOf(d, now, then, nil), s)
		if objection == "" {
			v.then = p.outcomeOf(d, now, then, v.index)
			break
		}
		v.objections = append(v.objections, objection)
	}
	return v, nil
}

func (p *profile) advise(ruled catalog.Design, c contest, s settings) (Advice, error) {
	v, err := p.judge(c, s)
	if err != nil {
		return Advice{}, err
	}
	d, queries, account := v.then.design, cmp.Or(p.usage.Queries, 1), p.account(v.today, v.then, s.days)
	a := Advice{
		Name: p.Name.String(), Layout: string(layout.None), LayoutToday: p.Today.Spec().String(),
		Indexes: append([]string{}, p.unindexed()...), Change: p.changeTo(d), Basis: c.basis, Design: d,
		TableBytes: p.bytes, SizeGuessed: p.sizeGuessed, Queries: p.usage.Queries,
		BeforeMeasured:      p.share(func(r read) bool { return r.job.Bytes > 0 }) >= nearlyAll,
		BytesPerQueryBefore: v.today.bytes / queries, BytesPerQueryAfter: v.then.bytes / queries,
		DollarsPerMonth:      s.monthly(v.today.dollars),
		SavedDollarsPerMonth: s.monthly(v.today.dollars - v.then.dollars),
		OneTimeDollars:       account.FirstRewriteDollars,
		Findings:             p.audit(d, s), Assumed: p.assumptions(d, c.basis),
	}
	if account.Month != nil {
		a.PaybackDays = account.Month.PaybackDays
	}
	if a.Change != Unchanged {
		a.Layout = d.Spec().String()
	}
	a.Rule, a.Reasons = p.explain(ruled)
	a.Reasons = slices.Concat(a.Reasons, c.notes, []rules.Step{paysStep(a, v.objections)})
	return a, p.prescribe(&a, v.index, s)
}

func (p *profile) assumptions(d catalog.Design, basis Basis) []string {
	c := p.columns[p.leaf(d.Partition.Column)]
	switch {
	case c == nil || d.Partition == p.Today.Partition || basis == ByReplay:
	case d.Partition.Width != 0:
		p.assume("The ranges of %s come from the log's constants: check them against its least and greatest values.", c.Name)
	case !c.dated:
		p.assume("%s is taken to span %s.", c.Name, phrase.Plural(c.extent.length()/day, "day"))
	}
	return p.assumed
}

func paysStep(a Advice, objections []string) rules.Step {
	step := rules.Step{Rule: "rent", Question: "Does a change pay?", Answer: "No other layout is called for.", Detail: phrase.Sentences(objections...)}
	switch {
	case a.Change == Unchanged && objections != nil:
		step.Answer, step.Detail = "No. "+objections[0], phrase.Sentences(objections[1:]...)
	case a.Change != Unchanged && a.PaybackDays == 0:
		step.Answer = fmt.Sprintf("Not in bytes: %s once buys fewer, larger partitions.", phrase.Money(a.OneTimeDollars))
	case a.Change != Unchanged:
		step.Answer = fmt.Sprintf("Yes: about %s once, repaid in %s. BigQuery keeps the order at no charge.",
			phrase.Money(a.OneTimeDollars), phrase.Plural(a.PaybackDays, "day"))
	}
	return step
}

package advise

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"floorplan/internal/findings"
	"floorplan/internal/layout"
	"floorplan/internal/phrase"
	"floorplan/internal/rent"
	"floorplan/internal/rules"
	"floorplan/internal/schema"
	"floorplan/internal/search"
)

// Explanation is why the advice is what it is, and what else is worth doing.
type Explanation struct {
	// Indexes names the columns that get Bloom filters, and Bloom has their figures.
	Indexes  []string           `json:"indexes"`
	Bloom    []findings.Index   `json:"bloom_filters,omitempty"`
	Findings []findings.Finding `json:"findings"`
	// Rent is that of the best order. It is nil when no order was worth a rewrite.
	Rent *rent.Account `json:"rent,omitempty"`
	// Rules is what the rules of thumb make of Figures, and RuleLayout their order as it is ranked.
	Figures    rules.Figures  `json:"figures"`
	Rules      rules.Decision `json:"rules"`
	RuleLayout layout.Spec    `json:"rules_layout"`
	// Path is the rules' steps, and then the replay's.
	Path []rules.Step `json:"decision_path"`
}

// Changes reports whether the advice calls for a rewrite.
func (a *Advice) Changes() bool { return a.Reason == "" || len(a.Indexes) > 0 }

// filterColumns splits each scan's bytes evenly among the columns that it filters on. Partition
// columns are served already, so they count only where there is no other.
func (a *Advice) filterColumns() []rules.Column {
	columns := a.Snapshot.Schema
	bytes, total := make([]float64, len(columns)), 0.0
	for _, partitions := range []bool{false, true} {
		for _, scan := range a.Scans {
			filtered := slices.DeleteFunc(scan.Filter.Columns(), func(i int) bool { return columns[i].Partition != partitions || a.Sample.Columns[i] == nil })
			for _, column := range filtered {
				part := scan.Weight * max(search.BytesPerRow(scan, a.RowBytes), 1e-9) / float64(len(filtered))
				bytes[column], total = bytes[column]+part, total+part
			}
		}
		if total > 0 {
			break
		}
	}
	shares := []rules.Column{}
	for i, part := range bytes {
		if part > 0 {
			shares = append(shares, rules.Column{Name: columns[i].Name(), Share: part / total, Distinct: a.Sample.Distinct(i), TopShare: a.Sample.TopShare(i)})
		}
	}
	slices.SortStableFunc(shares, func(x, y rules.Column) int { return cmp.Compare(y.Share, x.Share) })
	return shares
}

// ruleLayouts are the orders that the rules may answer, whatever size of unit is chosen.
func (a *Advice) ruleLayouts() []layout.Spec {
	strategy, keys := rules.Order(a.Figures.Columns, 0)
	specs := []layout.Spec{a.specOf(strategy, keys)}
	if strategy == rules.Sort && len(a.Figures.Columns) > 1 {
		specs = append(specs, a.specOf(strategy, append(keys, a.Figures.Columns[1].Name)))
	}
	return specs
}

func (a *Advice) specOf(strategy rules.Strategy, keys []string) layout.Spec {
	spec := layout.Spec{Kind: layout.Sort}
	switch strategy {
	case rules.None:
		return layout.Spec{Kind: layout.None}
	case rules.Curve:
		spec.Kind = layout.Hilbert
	}
	for _, key := range keys {
		spec.Columns = append(spec.Columns, a.path(slices.IndexFunc(a.Snapshot.Schema, func(c schema.Column) bool { return c.Name() == key })))
	}
	return spec
}

// explain walks the rules with the table's figures, and sets the replay's answer beside theirs.
func (a *Advice) explain(options Options) {
	if a.Today.Rows == 0 {
		a.Rules, a.Path = rules.Decision{Strategy: rules.None, Payoff: 1}, []rules.Step{{Rule: "skipping", Question: "Is there anything to skip?", Answer: "No: the table has no rows."}}
		return
	}
	f, rows := &a.Figures, float64(a.Today.Rows)
	f.Rows, f.Selectivity, f.Rent = rows, a.Selectivity, a.Rent
	f.UnitRows = rows / float64(max(a.Today.Groups, 1))
	f.Sizes = rules.Sizes{Bytes: a.TableBytesAfter, Files: float64(a.Today.Files), Pages: options.Target.PageIndexes}
	if a.Changes() {
		f.Sizes.Files = a.filesAfter()
	}
	if a.Changes() || a.Reason == rules.RentWins || a.Today.Groups <= 1 {
		f.UnitRows = float64(a.Sizes.GroupRows)
	}
	a.Rules = rules.Decide(*f)
	a.RuleLayout = a.specOf(rules.Order(f.Columns, f.Units()))
	if a.Reason == rules.NoGain && a.Rules.Reason != "" {
		a.Reason = a.Rules.Reason // the rules know why
	}
	a.Path, a.Rules.Steps = a.Rules.Steps, nil
	if best := a.Search.Best; best != nil && a.Layout.Kind != layout.Bucket {
		a.Path = append(a.Path, a.replayStep(a.ranked(best.Layout.Spec)))
	}
	for _, index := range a.Bloom {
		a.Path = append(a.Path, index.Step(options.Target.Name))
	}
}

func (a *Advice) ranked(spec layout.Spec) Ranked {
	for _, r := range a.Ranking {
		if r.Layout.String() == spec.String() {
			return r
		}
	}
	return Ranked{Layout: spec}
}

// replayStep compares the best order that the replay found with the rules' own.
func (a *Advice) replayStep(best Ranked) rules.Step {
	const alike = 1.05
	step := rules.Step{Rule: "replay", Question: "Does the replay agree?"}
	rule := a.ranked(a.RuleLayout)
	reads := func(r Ranked) string {
		return fmt.Sprintf("%s reads %s of today's rows", r.Layout, phrase.Percent(1/r.Gain.Times))
	}
	pays := a.Reason == "" && best.Gain.Times >= worthwhile || a.Reason == rules.RentWins
	rulesOrder := a.Rules.Reason == "" || a.Rules.Reason == rules.RentWins
	switch {
	case !pays && !rulesOrder:
		step.Answer = fmt.Sprintf("Yes: at best, %s.", reads(best))
	case !pays:
		step.Answer = fmt.Sprintf("No rewrite pays: at best, %s.", reads(best))
		step.Detail = "The rules compare with a random order, and the replay with the table as it is."
		if best.Gain.Times >= worthwhile {
			step.Detail += " What gain there is comes from smaller row groups, which need no new order, or is lost to worse compression."
		}
	case !rulesOrder:
		step.Answer = fmt.Sprintf("No: the rules would leave the table alone, but %s.", reads(best))
		step.Detail = "The rules go by averages, and the replay by each query: narrow ones gain even among wide ones. " + whyBetter(best.Layout, rule.Layout)
	case best.Gain.Times < rule.Gain.Times*alike:
		step.Answer = fmt.Sprintf("Yes: %s.", reads(rule))
	default:
		step.Answer = fmt.Sprintf("It found better: %s, where the rules' %s.", reads(best), reads(rule))
		step.Detail = whyBetter(best.Layout, rule.Layout)
	}
	return step
}

func whyBetter(found, rule layout.Spec) string {
	switch {
	case found.Kind == layout.Learned:
		return "A sort or a curve cuts the whole table alike. A learned tree cuts each part by the columns, and at the edges, that its own queries use."
	case found.Partition != nil:
		return "Queries ask for whole periods, and a partition gives those exact edges before the other columns share the order."
	case rule.IsNone():
		return ""
	}
	return "The rules count how often a column is filtered. The replay also sees how much each filter rules out, and which columns move together."
}

// find lists the faults that an order does not cure and, where no order helps, prices a better encoding.
func (a *Advice) find(ctx context.Context, options Options) error {
	subject := findings.Subject{
		Table: a.Footers, Snapshot: a.Snapshot, Engine: options.Target, Sample: a.Sample, RowBytes: a.RowBytes, Scans: a.Scans, Queries: a.Queries,
	}
	a.Findings = append([]findings.Finding{}, subject.Find()...)
	if a.Changes() {
		return nil
	}
	encoding, err := subject.Encoding(ctx, options.Compression)
	a.Findings = append(a.Findings, encoding...)
	findings.Rank(a.Findings)
	return err
}

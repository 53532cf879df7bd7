package report

import (
	"fmt"
	"slices"

	"floorplan/internal/advise"
	"floorplan/internal/findings"
	"floorplan/internal/layout"
	"floorplan/internal/measure"
	"floorplan/internal/phrase"
)

// A terminal gets the head of each list. The JSON has all of it.
const (
	shownLayouts = 4
	shownWorse   = 3
	shapeWidth   = 70
)

// Advised words the advice for each table, and how much of the log it rests on.
func Advised(t *Text, r advise.Report) {
	for _, a := range r.Tables {
		advice(t, a)
	}
	t.Gap()
	paragraph(t.Note, "", "", basis(r))
	if reasons := r.Queries.Reasons; len(reasons) > 0 {
		paragraph(t.Note, "", "", fmt.Sprintf("Commonest obstacle: %s. `floorplan workload` lists them.", reasons[0].Reason))
	}
}

// Proof sets what a rewritten table reads against what it read, and against the prediction.
func Proof(t *Text, a *advise.Advice, measured measure.Measurement) {
	t.Verdict("%s", proof(a, measured))
	t.Note("Measured on the new files' statistics. The prediction was %s.", phrase.Bytes(a.ReadAfter()))
}

func proof(a *advise.Advice, measured measure.Measurement) string {
	return fmt.Sprintf("A query now reads %s, where it read %s: %s.",
		phrase.Bytes(measured.BytesPerQuery+measured.BloomBytesPerQuery), phrase.Bytes(a.BytesBefore), phrase.Change(a.BytesBefore, measured.BytesPerQuery+measured.BloomBytesPerQuery))
}

func basis(r advise.Report) string {
	return fmt.Sprintf("%s Figures are for the %s engine.", r.Queries, r.Engine)
}

// advice gives the verdict, the ranking, the reasons and the findings.
func advice(t *Text, a *advise.Advice) {
	t.Gap()
	t.Verdict("%s: %s", a.Name, verdict(a))
	paragraph(t.Line, "", "", summary(a))
	if rows := rankingRows(a); len(rows) > 1 {
		t.Heading("Ranking by order alone, before compression, on %s", heldOut(a))
		t.Table([]string{"layout", ">gain", ">90% interval", ""}, rows)
	}
	worse(t, a.Shapes)
	native(t, a)
	t.Heading("Why")
	for _, step := range a.Path {
		paragraph(t.Line, "  ", "    ", step.Question+" "+step.Answer)
		if slices.Contains([]string{"order", "bucket", "rent", "replay"}, step.Rule) {
			paragraph(t.Note, "    ", "    ", step.Detail)
		}
	}
	Findings(t, a.Findings)
}

// heldOut names the scans on which the ranking was scored.
func heldOut(a *advise.Advice) string {
	if a.HeldOutScans == 1 {
		return "the log's only scan"
	}
	return phrase.Plural(a.HeldOutScans, "scan") + " that the search did not see"
}

// Findings lists faults with their cures.
func Findings(t *Text, found []findings.Finding) {
	if len(found) > 0 {
		t.Heading("Findings")
	}
	for _, finding := range found {
		paragraph(t.Line, "  ", "    ", string(finding.Code)+": "+finding.Message)
		paragraph(t.Note, "    ", "    ", finding.Cure)
	}
}

// verdict is the advice in one sentence.
func verdict(a *advise.Advice) string {
	var action string
	switch {
	case !a.Changes():
		return "Leave it alone."
	case a.Layout.Kind == layout.Bucket && a.Rules.Bucketing != nil:
		return fmt.Sprintf("Use %s, as for %s, to join them with no shuffle.", a.Layout, a.Rules.Bucketing.Other)
	case a.Layout.IsNone():
		action = "Keep the order"
	case a.Layout.Kind == layout.Learned && a.Layout.Partition == nil:
		action = "Use a learned layout"
	default:
		action = "Use " + a.Layout.String()
	}
	if len(a.Indexes) > 0 {
		action += ", with Bloom filters on " + phrase.List(a.Indexes) + ","
	}
	return fmt.Sprintf("%s to read %s.", action, phrase.Change(a.BytesBefore, a.ReadAfter()))
}

// summary gives the verdict's figures, and says which are measured.
func summary(a *advise.Advice) string {
	today := fmt.Sprintf("The average of %s reads %s today (measured)", phrase.Plural(a.Queries, "query"), phrase.Bytes(a.BytesBefore))
	if !a.Changes() {
		return phrase.Sentences(a.Reason.Explain(), today+".", assumptions(a))
	}
	return phrase.Sentences(fmt.Sprintf("%s and would read %s (predicted from %s). The table would go from %s to %s.", today, phrase.Bytes(a.ReadAfter()),
		phrase.Plural(a.SampledRows, "sampled row"), phrase.Bytes(a.Today.Bytes), phrase.Bytes(a.TableBytesAfter)), unseen(a), effort(a.Effort), assumptions(a))
}

// unseen tempers a prediction that was made for the very queries to which the layout was fitted.
func unseen(a *advise.Advice) string {
	if a.Layout.Kind != layout.Learned || a.HeldOutScans == 1 {
		return ""
	}
	return fmt.Sprintf("On queries that the search did not see, the order alone gains %s.", phrase.Times(a.Gain.Times))
}

func assumptions(a *advise.Advice) string {
	var assumed, carried, rate string
	if a.Assumed > 0 {
		assumed = fmt.Sprintf("Parameters in %s were assumed from the table's values.", phrase.Plural(a.Assumed, "query"))
	}
	if a.Carried > 0 {
		carried = fmt.Sprintf("Filters on joined tables were carried into %s.", phrase.Plural(a.Carried, "scan"))
	}
	if a.Rent != nil && a.Rent.Month == nil {
		rate = "For figures per month, say what the log spans with --log-days."
	}
	return phrase.Sentences(assumed, carried, rate)
}

// role says why a ranked layout matters, if it does.
func role(a *advise.Advice, r advise.Ranked) string {
	switch {
	case r.Chosen:
		return "chosen"
	case r.Layout.IsNone():
		return "today"
	case r.Layout.String() == a.RuleLayout.String():
		return "the rules' answer"
	}
	return ""
}

func interval(gain advise.Gain) string {
	if gain.Low == gain.High {
		return ""
	}
	return phrase.Count(gain.Low) + " to " + phrase.Count(gain.High)
}

func rankingRows(a *advise.Advice) (rows [][]string) {
	for i, r := range a.Ranking {
		if role := role(a, r); i < shownLayouts || role != "" {
			rows = append(rows, []string{r.Layout.String(), phrase.Times(r.Gain.Times), interval(r.Gain), role})
		}
	}
	return rows
}

func worseShapes(shapes []advise.Shape) []advise.Shape {
	return slices.DeleteFunc(slices.Clone(shapes), func(shape advise.Shape) bool { return !shape.Worse })
}

func worse(t *Text, shapes []advise.Shape) {
	if shapes = worseShapes(shapes); len(shapes) == 0 {
		return
	}
	t.Heading("%s would read more", phrase.Plural(len(shapes), "query shape"))
	var rows [][]string
	for _, shape := range shapes[:min(shownWorse, len(shapes))] {
		rows = append(rows, []string{phrase.Bytes(shape.BytesBefore), phrase.Bytes(shape.BytesAfter), Clip(shape.Text, shapeWidth)})
	}
	t.Table([]string{">today", ">after", ""}, rows)
}

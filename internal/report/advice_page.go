package report

import (
	"cmp"
	"fmt"
	"slices"

	"floorplan/internal/advise"
	"floorplan/internal/measure"
	"floorplan/internal/phrase"
	"floorplan/internal/report/page"
)

const (
	mappedShapes  = 6
	plottedShapes = 40
	rankedLayouts = 8
	pageSQLWidth  = 320
)

// AdvicePage is the advice as a page, with a chapter for each table.
func AdvicePage(r advise.Report) page.Page {
	p := page.Page{Basis: basis(r)}
	var names []string
	for _, a := range r.Tables {
		names, p.Chapters = append(names, a.Name), append(p.Chapters, adviceChapter(a))
	}
	p.Title = "A layout for " + phrase.List(names)
	return p
}

// OptimizedPage is the advice for one table, led by what was measured if it was rewritten.
func OptimizedPage(r advise.Report, measured *measure.Measurement) page.Page {
	p := AdvicePage(r)
	if measured != nil {
		a, chapter := r.Tables[0], &p.Chapters[0]
		chapter.Verdict, chapter.Summary = proof(a, *measured), fmt.Sprintf("The table was rewritten as %s, for which %s was predicted. The rest of this page is that advice.", a.Layout, phrase.Bytes(a.ReadAfter()))
		chapter.Stats[0] = page.Stat{Label: "A query now reads", Value: phrase.Bytes(measured.BytesPerQuery + measured.BloomBytesPerQuery), Note: "measured"}
		chapter.Stats[1].Label = "A query read before"
	}
	return p
}

// adviceChapter is the advice for one table: the verdict, then what it rests on.
func adviceChapter(a *advise.Advice) page.Chapter {
	footprints := a.Footprints(plottedShapes, page.MaxCells)
	chapter := page.Chapter{Name: a.Name, Verdict: verdict(a), Summary: summary(a), Act: a.Changes(), Stats: adviceStats(a)}
	if len(footprints) > 0 {
		chapter.Sections = append(chapter.Sections, mapSection(a, footprints))
	}
	if len(a.Ranking) > 1 {
		chapter.Sections = append(chapter.Sections, rankingSection(a))
	}
	if a.Native != nil {
		chapter.Sections = append(chapter.Sections, nativeSection(a))
	}
	chapter.Sections = append(chapter.Sections, page.Section{
		Title: "How it was decided", Intro: "The rules of thumb explain, with this table's figures. The replay decides.", Steps: a.Path,
	})
	if len(footprints) > 0 {
		chapter.Sections = append(chapter.Sections, plotSection(a, footprints))
	}
	if len(a.Findings) > 0 {
		chapter.Sections = append(chapter.Sections, page.Section{Title: "Findings", Intro: "What else costs these queries. Costs are predicted.", Findings: a.Findings})
	}
	return chapter
}

func adviceStats(a *advise.Advice) []page.Stat {
	today := page.Stat{Label: "A query reads today", Value: phrase.Bytes(a.BytesBefore), Note: "measured"}
	stats := []page.Stat{today, {Label: "Rows wanted", Value: phrase.Percent(a.Selectivity), Note: "from a sample"}}
	if a.Changes() {
		stats = []page.Stat{{Label: "A query would read", Value: phrase.Bytes(a.ReadAfter()), Note: "predicted"}, today}
	}
	switch {
	case a.Rent != nil && a.Rent.Month != nil:
		m, payback := a.Rent.Month, "never"
		if m.PaybackDays > 0 {
			payback = phrase.Plural(m.PaybackDays, "day")
		}
		return append(stats,
			page.Stat{Label: "Saving a month", Value: phrase.Money(m.SavedDollars), Note: phrase.Bytes(m.SavedBytes) + ", predicted"},
			page.Stat{Label: "Rent a month", Value: phrase.Money(m.RentDollars), Note: phrase.Bytes(m.RentBytes) + ", predicted"},
			page.Stat{Label: "Pays back in", Value: payback, Note: "predicted"})
	case a.Rent != nil && a.Rent.PaybackQueries > 0:
		stats = append(stats, page.Stat{Label: "Pays back after", Value: phrase.Count(a.Rent.PaybackQueries), Note: "queries, predicted"})
	}
	return append(stats, page.Stat{Label: "The table", Value: phrase.Bytes(a.Today.Bytes), Note: phrase.Plural(a.Today.Rows, "row")})
}

// mapSection draws the costliest shapes, and those that would get worse.
func mapSection(a *advise.Advice, footprints []advise.Footprint) page.Section {
	section := page.Section{
		Title: "What each query shape reads",
		Intro: "Each square is a row group, or a run of them, in storage order. The darker it is, the more of the shape's queries must read it.",
	}
	if len(a.Indexes) > 0 {
		section.Intro += " Bloom filters skip more than the squares show, and the bytes leave out the filters themselves."
	}
	strip := func(label string, bytes float64, c advise.Coverage, advised bool) page.Strip {
		return page.Strip{Label: label, Figure: fmt.Sprintf("%s a query, %s of the rows", phrase.Bytes(bytes), phrase.Percent(c.RowShare)), Cells: c.Cells, Advised: advised}
	}
	for i, f := range footprints {
		if len(section.Maps) >= 2*mappedShapes || i >= mappedShapes && !f.Worse {
			continue
		}
		m := page.Map{
			SQL: Clip(f.Text, pageSQLWidth), Worse: f.Worse, Strips: []page.Strip{strip("Today", f.BytesBefore, f.Before, false)},
			Note: fmt.Sprintf("%s, %s of today's bytes", phrase.Plural(f.Queries, "query"), phrase.Percent(f.Share)),
		}
		if a.Changes() {
			m.Change, m.Strips = phrase.Change(f.BytesBefore, f.BytesAfter), append(m.Strips, strip("Predicted", f.BytesAfter, f.After, true))
		}
		section.Maps = append(section.Maps, m)
	}
	if rest := len(a.Shapes) - len(section.Maps); rest > 0 {
		section.Intro += fmt.Sprintf(" Not shown: %s that cost less.", phrase.Plural(rest, "shape"))
	}
	return section
}

func rankingSection(a *advise.Advice) page.Section {
	grid := page.Grid{Columns: []page.Column{{Title: "Layout", Code: true}, {Title: "Gain", Figure: true}, {Title: "90% interval", Figure: true}, {}}}
	least := slices.MinFunc(a.Ranking, func(x, y advise.Ranked) int { return cmp.Compare(x.Gain.Times, y.Gain.Times) }).Gain.Times
	for i, r := range a.Ranking {
		if role := role(a, r); i < rankedLayouts || role != "" {
			grid.Rows = append(grid.Rows, page.Row{
				Cells: []string{r.Layout.String(), phrase.Times(r.Gain.Times), interval(r.Gain), role}, Bar: least / r.Gain.Times, Marked: r.Chosen,
			})
		}
	}
	return page.Section{Title: "Ranking", Grid: &grid, Intro: fmt.Sprintf(
		"Predicted on %s, by the order of rows alone. A shorter bar reads less.", heldOut(a))}
}

func plotSection(a *advise.Advice, footprints []advise.Footprint) page.Section {
	var dots []page.Point
	for _, f := range footprints {
		if f.After.RowShare > 0 && f.Selectivity > 0 {
			dots = append(dots, page.Point{X: f.Selectivity, Y: 1 / f.After.RowShare, Weight: f.Share, Hint: Clip(f.Text, pageSQLWidth)})
		}
	}
	section := page.Section{Title: "Payoff and rent", Plots: []page.Plot{payoffPlot(a.Figures, dots)}}
	switch {
	case a.Rent == nil || a.Rent.PaybackQueries == 0:
		section.Title = "Payoff"
	case a.Rent.Month == nil:
		section.Intro = "Rent against write rate needs a query rate, which this log's times do not give: add --log-days."
	default:
		section.Plots = append(section.Plots, rentPlot(*a.Rent))
	}
	return section
}

package report

import (
	"floorplan/internal/bigquery/advisor"
	"floorplan/internal/phrase"
	"floorplan/internal/report/page"
)

// BigQueryPage is the audit of a project, with a chapter for each table that needs attention.
func BigQueryPage(r *advisor.Report) page.Page {
	ranking := gridOf(rankingHeader, nil)
	verdict, changes := projectVerdict(r)
	chapters := []page.Chapter{{
		Name: "All tables", Verdict: verdict, Act: changes > 0,
		Sections: []page.Section{{Title: "By money saved", Grid: ranking, Findings: r.Findings}},
	}}
	for _, a := range needAttention(r) {
		row := page.Row{Cells: rankingRow(a)}
		if a.SavedDollarsPerMonth > 0 {
			row.Bar = a.SavedDollarsPerMonth / r.Tables[0].SavedDollarsPerMonth
		}
		ranking.Rows, chapters = append(ranking.Rows, row), append(chapters, bigQueryChapter(a))
	}
	return page.Page{Title: "BigQuery audit", Basis: projectBasis(r), Chapters: chapters}
}

func bigQueryChapter(a advisor.Advice) page.Chapter {
	chapter := page.Chapter{
		Name: a.Name, Verdict: tableAction(a), Act: a.Change != advisor.Unchanged || len(a.Indexes) > 0,
		Summary: phrase.Sentences("Layout today: "+a.LayoutToday+".", tableBasis(a)),
		Stats: []page.Stat{
			{Label: "Per query today", Value: phrase.Bytes(a.BytesPerQueryBefore), Note: beforeSource(a)},
			{Label: "Per query after", Value: phrase.Bytes(a.BytesPerQueryAfter), Note: "predicted"},
			{Label: "Saved a month", Value: phrase.Money(a.SavedDollarsPerMonth), Note: "predicted, from " + phrase.Plural(a.Queries, "query")},
		},
		Sections: []page.Section{{Title: "Why", Steps: a.Reasons}},
	}
	add := func(section page.Section) { chapter.Sections = append(chapter.Sections, section) }
	if len(a.Findings) > 0 {
		add(page.Section{Title: "Audit", Findings: a.Findings})
	}
	for _, step := range a.Steps {
		section := page.Section{Title: step.File, Intro: step.Purpose, Code: step.Text}
		if step.Rejects != nil {
			section.Grid = &page.Grid{Columns: []page.Column{{Title: "Would be rejected", Code: true}, {Title: "Queries", Figure: true}}}
		}
		for _, rejected := range step.Rejects {
			section.Grid.Rows = append(section.Grid.Rows, page.Row{Cells: []string{rejected.Shape, phrase.Count(rejected.Queries)}})
		}
		add(section)
	}
	if a.DDL != "" {
		add(page.Section{Title: "As a new table", Code: a.DDL})
	}
	for _, setting := range a.Settings {
		add(page.Section{Title: setting.Tool, Intro: setting.Warning, Code: setting.Text})
	}
	return chapter
}

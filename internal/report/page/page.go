// Package page writes a report as one self-contained HTML file. It runs no script and fetches
// nothing, and every string that it is given stays text.
package page

import (
	_ "embed"
	"html/template"
	"io"

	"floorplan/internal/findings"
	"floorplan/internal/phrase"
	"floorplan/internal/rules"
)

// Page is a whole report.
type Page struct {
	Title string
	// Basis says what the report rests on, such as how much of the log was understood.
	Basis    string
	Chapters []Chapter
}

// Chapter is about one table, or sums several up. Its verdict comes first.
type Chapter struct {
	Name, Verdict, Summary string
	// Act marks a verdict that calls for a change.
	Act      bool
	Stats    []Stat
	Sections []Section
}

// Stat is a headline figure. Its note says whether it was predicted or measured.
type Stat struct{ Label, Value, Note string }

// Section shows whichever of its parts are set, in this order.
type Section struct {
	Title, Intro string
	Maps         []Map
	Grid         *Grid
	Steps        []rules.Step
	Plots        []Plot
	Findings     []findings.Finding
	// Code is shown as typed, for copying.
	Code string
}

// Grid is a table.
type Grid struct {
	Columns []Column
	Rows    []Row
}

// Column heads a column of a Grid.
type Column struct {
	Title string
	// Figure aligns the column to the right, and Code sets it in fixed width.
	Figure, Code bool
}

// Row is a row of a Grid.
type Row struct {
	Cells []string
	// Bar, from 0 to 1, is drawn under the first cell.
	Bar    float64
	Marked bool
}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style template.CSS

	pageTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return style },
		"bytes":   phrase.Bytes[float64],
		"percent": func(share float64) float64 { return round(100 * share) },
	}).Parse(markup))
)

// Write writes the page.
func (p Page) Write(w io.Writer) error { return pageTemplate.Execute(w, p) }

package page

import (
	"math"
	"slices"
	"strings"
	"testing"

	"floorplan/internal/findings"
	"floorplan/internal/phrase"
	"floorplan/internal/rules"
)

func TestEveryStringStaysText(t *testing.T) {
	const name = `"><b id=odd>`
	axis := Axis{Label: name, Format: func(float64) string { return name }}
	chapter := Chapter{Name: name, Verdict: name, Summary: name, Stats: []Stat{{name, name, name}}, Sections: []Section{{
		Title: name, Intro: name, Code: name,
		Maps:     []Map{{SQL: name, Note: name, Change: name, Strips: []Strip{{Label: name, Figure: name, Cells: []float64{0, 1}}}}},
		Grid:     &Grid{Columns: []Column{{Title: name}, {Title: name, Code: true}}, Rows: []Row{{Cells: []string{name, name}, Bar: 0.5}}},
		Steps:    []rules.Step{{Question: name, Answer: name, Detail: name}},
		Findings: []findings.Finding{{Code: name, Message: name, Cure: name}},
		Plots: []Plot{{Title: name, Caption: name, X: axis, Y: axis, Series: []Series{
			{Name: name, Dots: true, Points: []Point{{X: 1, Y: 1, Label: name, Hint: name}}},
		}}},
	}}}
	var out strings.Builder
	if err := (Page{Title: name, Basis: name, Chapters: []Chapter{chapter, chapter}}).Write(&out); err != nil {
		t.Fatal(err)
	}
	if html := out.String(); strings.Contains(html, "<b id=odd") || strings.Contains(html, "ZgotmplZ") || !strings.Contains(html, "&lt;b id=odd&gt;") {
		t.Error(html)
	}
}

func TestAPlotCoversWhatCanBeDrawn(t *testing.T) {
	d := Plot{
		X:      Axis{Log: true, Format: phrase.Count[float64]},
		Y:      Axis{Format: phrase.Count[float64]},
		Series: []Series{{Points: []Point{{X: 1, Y: -2}, {X: 0, Y: 99}, {X: 5, Y: math.NaN()}, {X: 100, Y: 8}}}},
	}.Draw()
	if line := d.Series[0].Line(); line != "62,234 424,14 " {
		t.Errorf("the line is %s", line)
	}
	if want := []Tick{{62, "1"}, {243, "10"}, {424, "100"}}; !slices.Equal(d.XTicks, want) || len(d.YTicks) != 6 {
		t.Errorf("ticks are %v and %v", d.XTicks, d.YTicks)
	}
}

func TestARowGroupThatAnyQueryReadsIsShaded(t *testing.T) {
	shades := Strip{Cells: []float64{0, 0.001, 1}}.Shades()
	if want := []string{"M0 0h8v8h-8z", "M10 0h8v8h-8z", "", "", "", "", "M20 0h8v8h-8z"}; !slices.Equal(shades, want) {
		t.Errorf("shades are %q", shades)
	}
}

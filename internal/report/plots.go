package report

import (
	"fmt"
	"math"

	"floorplan/internal/phrase"
	"floorplan/internal/rent"
	"floorplan/internal/report/page"
	"floorplan/internal/rules"
)

// curve samples a function at even steps of a logarithmic axis.
func curve(from, to float64, f func(float64) float64) []page.Point {
	const steps = 120
	points := make([]page.Point, steps+1)
	for i := range points {
		x := math.Pow(10, math.Log10(from)+(math.Log10(to)-math.Log10(from))*float64(i)/steps)
		points[i] = page.Point{X: x, Y: f(x)}
	}
	return points
}

func decadeBelow(x float64) float64 { return math.Pow(10, math.Floor(math.Log10(x))) }

// payoffPlot sets query shapes, at their selectivity and their gain, against the most that any order gains.
func payoffPlot(f rules.Figures, shapes []page.Point) page.Plot {
	least := 0.1 / f.Units()
	for _, shape := range shapes {
		least = min(least, shape.X)
	}
	ceiling := func(selectivity float64) float64 { return rules.PayoffUnindexed(f.Units(), selectivity) }
	return page.Plot{
		Title: "The payoff curve",
		Caption: "Each dot is a query shape, sized by the bytes it scans today: how many times less of the table it reads than a full scan. " +
			"No one order puts every shape on the curve.",
		X: page.Axis{Label: "share of the rows wanted", Log: true, Format: phrase.Percent},
		Y: page.Axis{Label: "times less read", Log: true, Format: phrase.Times},
		Series: []page.Series{
			{Name: "Best possible", Tone: page.Neutral, Points: curve(decadeBelow(least), 1, ceiling)},
			{Name: "This log", Tone: page.Gain, Dots: true, Points: shapes},
		},
	}
}

// rentPlot draws the rent against the write rate, with the saving that it must stay under. It needs a Month.
func rentPlot(a rent.Account) page.Plot {
	m, today := a.Month, a.Writes.Bytes()
	marks := page.Series{Tone: page.Neutral, Dots: true}
	if m.FlipBytesPerDay > 0 {
		marks.Points = append(marks.Points, page.Point{X: m.FlipBytesPerDay, Y: m.SavedDollars, Label: "break-even: " + phrase.Bytes(m.FlipBytesPerDay)})
	}
	if today > 0 {
		marks.Points = append(marks.Points, page.Point{X: today, Y: m.RentDollars, Label: "today"})
	}
	from, to := math.Inf(1), 0.0
	for _, mark := range marks.Points {
		from, to = min(from, mark.X), max(to, mark.X)
	}
	if to == 0 {
		from, to = a.TableBytes, a.TableBytes
	}
	from, to = max(1, decadeBelow(from/10)), max(10, decadeBelow(to*30))
	writes := "writes like today's"
	if today == 0 {
		writes = "appends"
	}
	return page.Plot{
		Title:   "Rent against write rate",
		Caption: fmt.Sprintf("Predicted for %s, at %s a day. The order pays while its rent is under its saving.", writes, phrase.Plural(a.QueriesPerDay, "query")),
		X:       page.Axis{Label: "written a day", Log: true, Format: phrase.Bytes[float64]},
		Y:       page.Axis{Label: "a month", Log: true, Format: phrase.Money},
		Series: []page.Series{
			{Name: "Rent", Tone: page.Cost, Points: curve(from, to, a.MonthlyRentAt)},
			{Name: "Saving", Tone: page.Gain, Points: []page.Point{{X: from, Y: m.SavedDollars}, {X: to, Y: m.SavedDollars}}},
			marks,
		},
	}
}

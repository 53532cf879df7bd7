package page

import (
	"fmt"
	"math"
	"strings"
)

// The frame of a plot, as page.html draws it.
const (
	frameLeft, frameRight = 62.0, 424.0
	frameTop, frameBottom = 14.0, 234.0
	maxTicks              = 5
)

// Plot is a chart of lines and dots.
type Plot struct {
	Title, Caption string
	X, Y           Axis
	Series         []Series
}

// Axis takes its range from the data.
type Axis struct {
	Label string
	// Log spaces powers of ten evenly, and leaves out points at or below zero.
	Log bool
	// Format words a tick.
	Format func(float64) string
}

// Tone is what a series stands for, which gives it its colour.
type Tone string

// The tones.
const (
	Gain    Tone = "gain"
	Cost    Tone = "cost"
	Neutral Tone = "neutral"
)

// Series is a line through its points, or a dot at each.
type Series struct {
	// Name goes in the legend, unless it is empty.
	Name   string
	Tone   Tone
	Dots   bool
	Points []Point
}

// Point is a place on a plot.
type Point struct {
	X, Y float64
	// Label is written beside a dot, and Hint shows when the pointer rests on it.
	Label, Hint string
	// Weight, from 0 to 1, enlarges a dot.
	Weight float64
}

// Drawing is a Plot in SVG's coordinates.
type Drawing struct {
	XTicks, YTicks []Tick
	Series         []Series
}

// Tick is a labelled place on an axis.
type Tick struct {
	At    float64
	Label string
}

// Draw places the ticks and the points.
func (p Plot) Draw() Drawing {
	x := p.fit(p.X, func(at Point) float64 { return at.X }, frameLeft, frameRight)
	y := p.fit(p.Y, func(at Point) float64 { return at.Y }, frameBottom, frameTop)
	d := Drawing{XTicks: x.ticks(), YTicks: y.ticks()}
	for _, series := range p.Series {
		var placed []Point
		for _, at := range series.Points {
			if p.shows(at) {
				at.X, at.Y = x.place(p.X.stretch(at.X)), y.place(p.Y.stretch(at.Y))
				placed = append(placed, at)
			}
		}
		series.Points = placed
		d.Series = append(d.Series, series)
	}
	return d
}

func (p Plot) shows(at Point) bool {
	sum := p.X.stretch(at.X) + p.Y.stretch(at.Y)
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}

// Line is the series as the points of an SVG polyline.
func (s Series) Line() string {
	var line strings.Builder
	for _, at := range s.Points {
		fmt.Fprintf(&line, "%g,%g ", at.X, at.Y)
	}
	return line.String()
}

// Radius gives a dot an area that grows with its weight.
func (p Point) Radius() float64 { return round(4 + 9*math.Sqrt(p.Weight)) }

// Flipped reports whether a drawn point's label must go to its left to stay in the frame.
func (p Point) Flipped() bool { return p.X > (frameLeft+frameRight)/2 }

func (a Axis) stretch(figure float64) float64 {
	if a.Log {
		return math.Log10(figure)
	}
	return figure
}

// scale maps stretched figures, from first to last steps, onto a side of the frame.
type scale struct {
	Axis
	first, last, step float64
	from, to          float64
}

// fit covers the data with whole steps. A linear axis includes zero.
func (p Plot) fit(axis Axis, figure func(Point) float64, from, to float64) scale {
	least, most := math.Inf(1), math.Inf(-1)
	for _, series := range p.Series {
		for _, at := range series.Points {
			if p.shows(at) {
				least, most = min(least, axis.stretch(figure(at))), max(most, axis.stretch(figure(at)))
			}
		}
	}
	if !axis.Log || least > most {
		least, most = min(least, 0), max(most, 0)
	}
	if least == most {
		most++
	}
	step := roundStep((most - least) / maxTicks)
	if axis.Log {
		step = math.Ceil((most - least) / maxTicks)
	}
	return scale{axis, math.Floor(least / step), math.Ceil(most / step), step, from, to}
}

// roundStep is the first of 1, 2, 5, 10 and so on that is no less than a step.
func roundStep(step float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(step)))
	for _, digit := range []float64{1, 2, 5} {
		if digit*power >= step {
			return digit * power
		}
	}
	return 10 * power
}

func (s scale) place(stretched float64) float64 {
	return round(s.from + (stretched/s.step-s.first)/(s.last-s.first)*(s.to-s.from))
}

func (s scale) ticks() []Tick {
	var ticks []Tick
	for i := s.first; i <= s.last; i++ {
		figure := i * s.step
		if s.Log {
			figure = math.Pow(10, figure)
		}
		ticks = append(ticks, Tick{s.place(i * s.step), s.Format(figure)})
	}
	return ticks
}

func round(coordinate float64) float64 { return math.Round(coordinate*10) / 10 }

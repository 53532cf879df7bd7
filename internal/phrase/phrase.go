// Package phrase words figures for people, so that every report and message rounds them alike.
package phrase

import (
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
)

// Number is a figure that may be a count or a prediction.
type Number interface{ ~int | ~int64 | ~float64 }

// Bytes is a size in decimal units: 1.2 GB.
func Bytes[N Number](n N) string { return humanize.Bytes(uint64(math.Round(max(float64(n), 0)))) }

// Count is a figure with commas, to two digits below ten and whole above: 0.25, 3.1, 1,200.
func Count[N Number](n N) string {
	x := float64(n)
	if math.Abs(x) >= 10 {
		return humanize.Commaf(math.Round(x))
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 1, 64), 64) // what FormatFloat wrote always parses
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

// Percent is a share of one: 0.012%, 4.5%, 80%.
func Percent(share float64) string { return Count(100*share) + "%" }

// Times is a ratio: 2.4×.
func Times(ratio float64) string { return Count(ratio) + "×" }

// Change says how after compares with before: 4.2× less, 1.3× more, about the same.
func Change(before, after float64) string {
	const noticeable = 1.05
	switch {
	case before <= after*noticeable && after <= before*noticeable:
		return "about the same"
	case after == 0:
		return "down to nothing"
	case before == 0:
		return "up from nothing"
	case after < before:
		return Times(before/after) + " less"
	}
	return Times(after/before) + " more"
}

// Money is a sum in dollars: $0.0042, $3.10, $1,200.
func Money(dollars float64) string {
	switch {
	case dollars < 0:
		return "-" + Money(-dollars)
	case dollars >= 0.1 && dollars < 100:
		return "$" + strconv.FormatFloat(dollars, 'f', 2, 64)
	}
	return "$" + Count(dollars)
}

// Plural counts a noun: 1 file, 1,200 queries.
func Plural[N Number](n N, noun string) string {
	count := Count(n)
	if count == "1" {
		return count + " " + noun
	}
	return count + " " + english.PluralWord(2, noun, "")
}

// List joins words as a sentence does: a, b and c.
func List(words []string) string { return english.WordSeries(words, "and") }

// Sentences joins those that are not empty into a paragraph.
func Sentences(sentences ...string) string {
	var text strings.Builder
	for _, sentence := range sentences {
		if sentence != "" && text.Len() > 0 {
			text.WriteByte(' ')
		}
		text.WriteString(sentence)
	}
	return text.String()
}

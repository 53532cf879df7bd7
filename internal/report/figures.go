// Package report writes results for people: as text for a terminal, and as a page.
package report

import (
	"fmt"
	"math"

	"github.com/dustin/go-humanize"
)

type number interface{ ~int | ~int64 | ~float64 }

// Bytes writes a size in decimal units, to three figures: 1.25 MB.
func Bytes[N number](n N) string {
	if n < 0 {
		return "-" + Bytes(-n)
	}
	return humanize.BytesN(uint64(math.Round(float64(n))), 3)
}

// Count writes a whole number with its thousands apart: 12,345.
func Count[N number](n N) string { return humanize.Comma(int64(math.Round(float64(n)))) }

// Plural writes a count and its noun: 1 file, 2,000 files, 3 queries.
func Plural[N number](n N, one, many string) string {
	if count := Count(n); count != "1" {
		return count + " " + many
	}
	return "1 " + one
}

// Figure writes a number to about three figures: 0.0123, 4.5, 1,234.
func Figure(x float64) string {
	if math.Abs(x) >= 100 {
		return Count(x)
	}
	return fmt.Sprintf("%.3g", x)
}

// Percent writes a share of one: 12.3%.
func Percent(share float64) string { return Figure(100*share) + "%" }

// Change says how after compares with before: 4.2x less, 1.3x more, the same.
func Change(before, after float64) string {
	const noticeable = 1.005
	switch {
	case before <= after*noticeable && after <= before*noticeable:
		return "the same"
	case after == 0:
		return "down to nothing"
	case before == 0:
		return "up from nothing"
	case after < before:
		return Figure(before/after) + "x less"
	}
	return Figure(after/before) + "x more"
}

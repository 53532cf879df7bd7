package report

import (
	"fmt"

	"floorplan/internal/advise"
	"floorplan/internal/phrase"
)

// effort says what the rewrite takes on this machine, and when to take it elsewhere.
func effort(e *advise.Effort) string {
	if e == nil {
		return ""
	}
	spill := "no spill"
	if e.SpillBytes > 0 {
		spill = "about " + phrase.Bytes(e.SpillBytes) + " of spill"
	}
	return phrase.Sentences(
		fmt.Sprintf("Rewriting it here, on %s, should take about %s, with %s.", phrase.Plural(e.Cores, "core"), duration(e.Seconds), spill),
		map[advise.Shortage]string{
			advise.ShortOfTime: "Use a cluster (--spark), or do it in stages (--budget).",
			advise.ShortOfDisk: "That is more than the disk has free: use a cluster (--spark).",
		}[e.Cluster])
}

func duration(seconds float64) string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	count, unit := max(seconds, 1), "second"
	switch {
	case seconds >= 2*day:
		count, unit = seconds/day, "day"
	case seconds >= 2*hour:
		count, unit = seconds/hour, "hour"
	case seconds >= 2*minute:
		count, unit = seconds/minute, "minute"
	}
	return phrase.Plural(int(count+0.5), unit)
}

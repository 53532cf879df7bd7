package advisor

import (
	"math"
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/value"
)

const (
	hour = 3600.0
	day  = 24 * hour
)

// interval is a stretch of an integer column, or of a time column in seconds. Its ends may be infinite.
type interval struct{ from, to float64 }

func (i interval) length() float64 { return max(0, i.to-i.from) }

func (i interval) bounded() bool { return !math.IsInf(i.from, 0) && !math.IsInf(i.to, 0) }

func seconds(at time.Time) float64 { return float64(at.Unix()) }

func instant(seconds float64) time.Time { return time.Unix(int64(seconds), 0).UTC() }

// measurable reports whether a range of the type has a length.
func measurable(t value.Type) bool { return t.Calendar() || t.Kind == value.Int }

// edge is the least stored integer at or above the end of a range, unless the range is open there.
func edge(v value.Value) (n int64, open bool) {
	if v.Word == 0 || v.Word == math.MaxUint64 {
		return 0, true
	}
	if v.Bytes != "" {
		return v.Int() + 1, false
	}
	return v.Int(), false
}

func intervalsOf(set predicate.Set, t value.Type) []interval {
	tick := 1.0
	switch t.Kind {
	case value.Date:
		tick = day
	case value.Timestamp:
		tick = t.Unit.Seconds()
	}
	position := func(v value.Value) float64 {
		n, open := edge(v)
		switch {
		case !open:
			return float64(n) * tick
		case v.Word == 0:
			return math.Inf(-1)
		}
		return math.Inf(1)
	}
	var intervals []interval
	for _, r := range set {
		if r.Lo != value.Null {
			intervals = append(intervals, interval{position(r.Lo), position(r.Hi)})
		}
	}
	return intervals
}

func daysAsTimestamps(days predicate.Set, date, timestamp value.Type) predicate.Set {
	midnight := func(v value.Value) value.Value {
		if n, open := edge(v); !open {
			v, _ = timestamp.OfTime(date.Time(value.OfInt(n))) // every BigQuery date has a timestamp
		}
		return v
	}
	ranges := make([]predicate.Range, len(days))
	for i, r := range days {
		ranges[i] = predicate.Range{Lo: midnight(r.Lo), Hi: midnight(r.Hi)}
	}
	return predicate.SetOf(ranges...)
}

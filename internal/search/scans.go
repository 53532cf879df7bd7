package search

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"floorplan/internal/predicate"
	"floorplan/internal/sample"
	"floorplan/internal/schema"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

const (
	// maxScans is enough constants to fit the model, and few enough to replay on every candidate.
	maxScans = 3000
	// horizon is how far ahead a layout is meant to serve.
	horizon = 30 * 24 * time.Hour
)

// Thin keeps at most about n scans, evenly spread and with weights that make up for the rest. A
// scan's chance to stay follows its cost, so a rare and heavy one is not lost.
func Thin(scans []workload.Scan, n int, rowBytes []float64) []workload.Scan {
	if len(scans) <= n {
		return scans
	}
	var total float64
	for _, scan := range scans {
		total += scan.Weight * BytesPerRow(scan, rowBytes)
	}
	// A running total for each shape keeps shapes that take turns in the log from hiding one another.
	random := rand.New(rand.NewPCG(1, uint64(n)))
	positions := map[*workload.Shape]float64{}
	var kept []workload.Scan
	for _, scan := range scans {
		position, ok := positions[scan.Shape]
		if !ok {
			position = random.Float64()
		}
		chance := min(float64(n)*scan.Weight*BytesPerRow(scan, rowBytes)/total, 1)
		if position += chance; position >= 1 {
			scan.Weight /= chance
			kept, position = append(kept, scan), position-1
		}
		positions[scan.Shape] = position
	}
	return kept
}

// BytesPerRow is what a row stores of the columns that a scan reads.
func BytesPerRow(scan workload.Scan, rowBytes []float64) (bytes float64) {
	for _, column := range scan.Columns {
		bytes += rowBytes[column]
	}
	return bytes
}

// Assume gives each unbound parameter values drawn from its column, as often as they occur.
func Assume(scans []workload.Scan, s *sample.Sample) []workload.Scan {
	const draws = 16 // of a statement that is logged once, lest one value stand for all
	random := rand.New(rand.NewPCG(2, uint64(len(scans))))
	var assumed []workload.Scan
	for _, scan := range scans {
		if len(scan.Unbound) == 0 || s.Rows == 0 {
			assumed = append(assumed, scan)
			continue
		}
		copies := min(max(maxScans/len(scans), 1), draws)
		for range copies {
			drawn := scan
			drawn.Weight, drawn.Draws, drawn.Unbound = scan.Weight/float64(copies), copies, nil
			for _, parameter := range scan.Unbound {
				if c := s.Columns[parameter.Column]; c != nil && c.Values() > 0 {
					drawn.Filter = predicate.And(drawn.Filter, predicate.In(parameter.Column, drawSet(parameter, c, random)))
				}
			}
			assumed = append(assumed, drawn)
		}
	}
	return assumed
}

func drawSet(parameter workload.Parameter, c *sample.Column, random *rand.Rand) predicate.Set {
	const window = 20 // a range with both ends unknown is taken to hold a twentieth of the rows
	rows := int(c.Before[c.Values()])
	at := func(row int) value.Value { return c.Value(c.Quantile(min(row, rows-1))) }
	from := random.IntN(rows)
	switch {
	case parameter.Equal > 0:
		points := make([]value.Value, parameter.Equal)
		for i := range points {
			points[i] = at(random.IntN(rows))
		}
		return predicate.OneOf(points...)
	case parameter.Lower && parameter.Upper:
		return predicate.Set{{Lo: at(from), Hi: at(from + rows/window).Next()}}
	case parameter.Lower:
		return predicate.Set{{Lo: at(from), Hi: value.Null}}
	}
	return predicate.Set{{Hi: at(from).Next()}}
}

type shapeColumn struct {
	shape  *workload.Shape
	column int
}

// age spreads a log over the coming month. One scan in four stays as it was logged, for the rows
// that have since gone cold.
func age(scans []workload.Scan, columns schema.Schema) []workload.Scan {
	return Project(scans, columns, func(random *rand.Rand) (time.Duration, bool) {
		if random.IntN(4) == 0 {
			return 0, false
		}
		// Near days count for more: they are surer, and later ones will mostly read rows yet to come.
		return time.Duration(math.Pow(random.Float64(), 3) * float64(horizon)), true
	})
}

// Project moves each filter that follows the clock, such as "the last seven days", to where it will
// be some time after the log's end. draw gives that time for each scan, or false to leave it as logged.
func Project(scans []workload.Scan, columns schema.Schema, draw func(*rand.Rand) (time.Duration, bool)) []workload.Scan {
	const day = 24 * time.Hour
	moving := followsClock(scans, columns)
	if len(moving) == 0 {
		return scans
	}
	now := slices.MaxFunc(scans, func(a, b workload.Scan) int { return a.Ran.Compare(b.Ran) }).Ran
	random := rand.New(rand.NewPCG(3, uint64(len(scans))))
	aged := slices.Clone(scans)
	for i, scan := range scans {
		ahead, moves := draw(random)
		if scan.Ran.IsZero() || !moves {
			continue
		}
		days := int64(now.Add(ahead).Sub(scan.Ran) / day)
		aged[i].Filter = scan.Filter.Map(func(column int, set predicate.Set) predicate.Filter {
			if moving[shapeColumn{scan.Shape, column}] {
				set = set.Shift(days * columns[column].Type.PerDay())
			}
			return predicate.In(column, set)
		})
	}
	return aged
}

// followsClock finds the time filters whose age when they ran varies less than their dates do.
// Scans of a single day cannot show that, and are taken to follow the clock if their dates are recent.
func followsClock(scans []workload.Scan, columns schema.Schema) map[shapeColumn]bool {
	type seen struct{ dates, ages, times []float64 }
	all := map[shapeColumn]*seen{}
	for _, scan := range scans {
		for column, set := range scan.Filter.Terms() {
			edge := set[len(set)-1].Hi
			if !edge.Less(value.Null) {
				edge = set[len(set)-1].Lo
			}
			if scan.Ran.IsZero() || !columns[column].Type.Calendar() || edge == value.Null || edge == (value.Value{}) {
				continue
			}
			key := shapeColumn{scan.Shape, column}
			if all[key] == nil {
				all[key] = &seen{}
			}
			date := float64(columns[column].Type.Time(edge).Unix())
			all[key].dates, all[key].ages = append(all[key].dates, date), append(all[key].ages, float64(scan.Ran.Unix())-date)
			all[key].times = append(all[key].times, float64(scan.Ran.Unix()))
		}
	}
	moving := map[shapeColumn]bool{}
	for key, s := range all {
		const day, recent = 24 * 60 * 60, 100 * 24 * 60 * 60
		oneDay := slices.Max(s.times)-slices.Min(s.times) <= day
		if deviation(s.ages) < deviation(s.dates) || oneDay && slices.Min(s.ages) < recent {
			moving[key] = true
		}
	}
	return moving
}

// deviation is the mean distance from the median.
func deviation(xs []float64) (mean float64) {
	slices.Sort(xs)
	for _, x := range xs {
		mean += math.Abs(x-xs[len(xs)/2]) / float64(len(xs))
	}
	return mean
}

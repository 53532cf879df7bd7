package advisor

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"floorplan/internal/bigquery/catalog"
	"floorplan/internal/predicate"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// What is taken for granted when neither a sample nor the log's constants tell.
const (
	assumedDistinct   = 1000
	assumedMergeKeys  = 1000
	assumedRangeShare = 0.3
	assumedHistory    = 365 * day
	assumedWindow     = 7 * day
)

// column is what the log's constants reveal of one leaf.
type column struct {
	// Column is zero for a field within a struct, which can neither partition nor cluster.
	catalog.Column
	leaf int
	typ  value.Type
	// equal and ranged are the shares of the scans that filter on it, each way.
	equal, ranged float64
	// constants counts the values that it was compared with.
	constants map[value.Value]int
	distinct  float64
	// merged marks the key of a MERGE, and keyLike constants that look like keys.
	merged, keyLike bool
	// extent is where its values lie. dated says that it rests on more than the constants.
	extent interval
	dated  bool
}

func (c *column) filtered() float64 { return c.equal + c.ranged }

// want is what one scan asks of one column.
type want struct {
	// points counts the values of = or IN. It is zero for a range.
	points int
	// intervals is set for a measurable column.
	intervals []interval
	ran       time.Time
	// fresh says that it wants only the newest minutes, whose rows are not clustered yet.
	fresh bool
}

// freshSeconds is the age up to which rows count as the newest.
const freshSeconds = 2 * hour

func wantsFresh(wants map[int]want) bool {
	for _, w := range wants {
		if w.fresh {
			return true
		}
	}
	return false
}

// wantsOf takes from a filter the conditions that hold whatever its other columns do.
func (p *profile) wantsOf(filter predicate.Filter, ran time.Time, seen func(leaf int, constants []value.Value)) map[int]want {
	wants := map[int]want{}
	for _, leaf := range filter.Columns() {
		set := filter.Only(func(other int) bool { return other == leaf }).Set
		// IS NULL, IS NOT NULL and != pass most rows as a rule.
		if len(set) == 0 || set[0].Lo == value.Null || set[0].Lo == (value.Value{}) && !set[0].Point() && !set[len(set)-1].Hi.Less(value.Null) {
			continue
		}
		w, typ := want{ran: ran}, p.Schema[leaf].Type
		if measurable(typ) {
			w.intervals = intervalsOf(set, typ)
			w.fresh = typ.Kind == value.Timestamp && !ran.IsZero() && math.Abs(seconds(ran)-w.intervals[0].from) <= freshSeconds
		}
		if points, ok := set.Points(); ok && !typ.Calendar() {
			w.points = len(points)
			seen(leaf, points)
		}
		wants[leaf] = w
	}
	return wants
}

// unboundWant guesses what a parameter asked for: of a time, the latest day or week.
func (p *profile) unboundWant(parameter workload.Parameter, ran time.Time) want {
	if !p.Schema[parameter.Column].Type.Calendar() {
		return want{points: parameter.Equal}
	}
	window := cmp.Or(float64(parameter.Equal)*day, assumedWindow)
	midnight := math.Floor(ranAt(ran, seconds(time.Now()))/day) * day
	return want{intervals: []interval{{midnight - window, midnight}}, ran: ran}
}

func (p *profile) column(leaf int) *column {
	if p.columns[leaf] == nil {
		c := &column{leaf: leaf, typ: p.Schema[leaf].Type, constants: map[value.Value]int{}}
		if path := p.Schema[leaf].Path; len(path) == 1 && !p.Schema[leaf].Repeated {
			c.Column = p.Column(path[0])
		}
		p.columns[leaf] = c
	}
	return p.columns[leaf]
}

func (p *profile) studyColumns() {
	count := func(leaf int, constants []value.Value) {
		for _, constant := range constants {
			p.column(leaf).constants[constant]++
		}
	}
	asked := map[int][]interval{}
	for i := range p.reads {
		r := &p.reads[i]
		r.wants = p.wantsOf(r.Filter, r.Ran, count)
		for _, parameter := range r.Unbound {
			if _, known := r.wants[parameter.Column]; !known {
				r.wants[parameter.Column] = p.unboundWant(parameter, r.Ran)
			}
		}
		p.wantMergeKeys(r)
		for _, wants := range []map[int]want{r.wants, p.blindWants(r.Ran, r.Blind...)} {
			for leaf, w := range wants {
				asked[p.column(leaf).leaf] = append(asked[leaf], w.intervals...)
			}
		}
	}
	for _, name := range append([]string{p.Today.Partition.Column}, p.Today.Cluster...) {
		if leaf := p.leaf(name); leaf >= 0 {
			p.column(leaf)
		}
	}
	for leaf, c := range p.columns {
		c.equal = p.share(func(r read) bool { return r.wants[leaf].points > 0 })
		c.ranged = p.share(func(r read) bool { w, ok := r.wants[leaf]; return ok && w.points == 0 })
		c.distinct = c.guessDistinct()
		c.keyLike = c.looksLikeKey()
		if c.typ.Calendar() {
			p.dateColumn(c, asked[leaf])
		} else {
			c.extent = hull(asked[leaf], 0)
		}
	}
}

// wantMergeKeys counts the key of a MERGE as a filter, for a batch of keys that the log cannot show.
func (p *profile) wantMergeKeys(r *read) {
	for _, join := range r.Joins {
		if _, filtered := r.wants[join.Column]; r.Changes && join.Reduces && !filtered && !p.Schema[join.Column].Type.Calendar() {
			r.wants[join.Column], p.column(join.Column).merged = want{points: assumedMergeKeys}, true
		}
	}
}

// blindWants is what the conditions that cannot prune would ask, once rewritten.
func (p *profile) blindWants(ran time.Time, hidden ...workload.Blind) map[int]want {
	filters := make([]predicate.Filter, len(hidden))
	for i, blind := range hidden {
		filters[i] = p.byIngestionTime(blind.Filter)
	}
	return p.wantsOf(predicate.And(filters...), ran, func(int, []value.Value) {})
}

// guessDistinct is Chao's estimate: the more constants were seen only once, the more were not seen.
func (c *column) guessDistinct() float64 {
	if c.typ.Kind == value.Bool {
		return 2
	}
	if c.merged {
		return assumedMergeKeys * assumedDistinct
	}
	if len(c.constants) == 0 {
		return assumedDistinct
	}
	var once, twice float64
	for _, times := range c.constants {
		switch times {
		case 1:
			once++
		case 2:
			twice++
		}
	}
	// So long a run with no repeat is what an id gives, however few the constants are.
	const longRun = 20
	if once >= longRun && int(once) == len(c.constants) {
		return max(manyValues, once*once/2)
	}
	// A log that only ever asks for one value still asks because there are others.
	const fewest = 5
	return max(fewest, float64(len(c.constants))+once*(once-1)/(2*(twice+1)))
}

// hull spans the finite ends of some intervals, less a share of them on each side.
func hull(intervals []interval, trim float64) interval {
	var ends []float64
	for _, i := range intervals {
		ends = append(ends, i.from, i.to)
	}
	ends = slices.DeleteFunc(ends, func(end float64) bool { return math.IsInf(end, 0) })
	return interval{quantile(ends, trim), quantile(ends, 1-trim)}
}

// dateColumn finds the history that a time column holds: from its partitions, or else from the
// table's age and the periods that queries ask for.
func (p *profile) dateColumn(c *column, asked []interval) {
	today := p.Today.Partition
	if today.Column == c.Name && !p.FirstPartition.IsZero() {
		c.extent, c.dated = interval{seconds(p.FirstPartition), seconds(p.LastPartition) + today.Grain.Length().Seconds()}, true
		return
	}
	// A very long range, such as one from 1970, says nothing of where the rows are.
	const longest = 2 * 366 * day
	asked = slices.DeleteFunc(asked, func(i interval) bool { return i.bounded() && i.length() > longest || i.from <= 0 })
	constants := hull(asked, 0.01)
	end := ranAt(p.usage.Last, cmp.Or(constants.to, seconds(time.Now())))
	start := end - assumedHistory
	switch {
	case today.Column == c.Name && p.PartitionCount > 0:
		start, c.dated = end-float64(p.PartitionCount)*today.Grain.Length().Seconds(), true
	// A table that is younger than the log is being rebuilt, and its age says nothing.
	case !p.Created.IsZero() && seconds(p.Created) <= ranAt(p.usage.First, end-day):
		start, c.dated = seconds(p.Created), true
	}
	if len(asked) > 0 && constants.from < start-day {
		start, c.dated = constants.from, false
	}
	c.extent = interval{min(start, end-day), end}
}

// ranked lists the filtered columns that pass a test, the most filtered first. Among those that
// are filtered about as much, the one with the most values leads.
func (p *profile) ranked(test func(*column) bool) []*column {
	const aboutAsMuch = 0.9
	var left, ranked []*column
	for _, leaf := range slices.Sorted(maps.Keys(p.columns)) {
		if c := p.columns[leaf]; c.filtered() > 0 && test(c) {
			left = append(left, c)
		}
	}
	slices.SortStableFunc(left, func(a, b *column) int { return cmp.Compare(b.filtered(), a.filtered()) })
	for len(left) > 0 {
		best := 0
		for i, c := range left {
			if c.filtered() >= aboutAsMuch*left[0].filtered() && c.distinct > left[best].distinct {
				best = i
			}
		}
		ranked = append(ranked, left[best])
		left = slices.Delete(left, best, best+1)
	}
	return ranked
}

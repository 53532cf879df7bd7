package maintain

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"floorplan/internal/measure"
	"floorplan/internal/predicate"
	"floorplan/internal/rent"
	"floorplan/internal/schema"
	"floorplan/internal/search"
	"floorplan/internal/workload"
)

const (
	day = 24 * time.Hour
	// maxScans of a log stand for it in forecasts.
	maxScans = 3000
	// assumedQueriesPerDay is the least rate supposed of a log that has no times and no stated span.
	// Such a file is as a rule a list of typical queries, and not all that ran.
	assumedQueriesPerDay = 100
)

// spanOf gives the days that a log covers, and whether that had to be guessed.
func spanOf(usage workload.Usage, stated float64) (days float64, assumed bool) {
	switch days = rent.LogDays(usage, stated); {
	case days == 0:
		return min(1, max(usage.Queries, 1)/assumedQueriesPerDay), true
	case stated == 0:
		return max(days, 1), false // a morning's log is not multiplied up into a day's
	}
	return days, false
}

// averageDay thins a log that spans some days, and weighs it as one of them.
func averageDay(t *measure.Table, usage workload.Usage, days float64) []workload.Scan {
	scans := slices.Clone(search.Thin(usage.Scans, maxScans, t.RowBytes()))
	for i := range scans {
		scans[i].Weight /= days
	}
	return search.Assume(scans, newSketcher(t, filterColumns(scans), scans).sketch(t.Files, minSketchRows, 0))
}

// Powers of an even draw. Savings are summed evenly over the days to come, but a tree is grown
// more for the nearer ones, which are surer.
const evenly, nearerFirst = 1, 3

// coming spreads scans over the next days. "The last seven days" is then other days, so rows
// that are hot tonight are expected to cool, and tonight's rows to be asked for.
func coming(scans []workload.Scan, columns schema.Schema, days, power float64) []workload.Scan {
	return search.Project(scans, columns, func(random *rand.Rand) (time.Duration, bool) {
		return day + time.Duration(math.Pow(random.Float64(), power)*days*float64(day)), true
	})
}

// filterColumns lists the columns that some scan filters on, and some others.
func filterColumns(scans []workload.Scan, others ...int) []int {
	columns := map[int]bool{}
	for _, column := range others {
		columns[column] = true
	}
	for _, scan := range scans {
		for column := range scan.Filter.Terms() {
			columns[column] = true
		}
		for _, parameter := range scan.Unbound {
			columns[parameter.Column] = true
		}
	}
	return slices.Sorted(maps.Keys(columns))
}

func totalWeight(scans []workload.Scan) (weight float64) {
	for i := range scans {
		weight += scans[i].Weight
	}
	return weight
}

func digestFilter(filter predicate.Filter) uint64 {
	var text []byte
	for column, set := range filter.Terms() {
		text = binary.AppendUvarint(text, uint64(column))
		for _, r := range set {
			text = append(binary.AppendUvarint(text, r.Lo.Word), r.Lo.Bytes...)
			text = append(binary.AppendUvarint(text, r.Hi.Word), r.Hi.Bytes...)
		}
	}
	return xxh3.Hash(text)
}

// digestLog tells a log from the next, without keeping anything that it says.
func digestLog(usage workload.Usage) string {
	digest := xxh3.New()
	for _, scan := range usage.Scans {
		fmt.Fprintln(digest, digestFilter(scan.Filter), scan.Columns, scan.Weight, scan.Ran.Unix())
	}
	return fmt.Sprintf("%016x", digest.Sum64())
}

// mixOf gives the share of scans that filter on each set of columns, for the commoner sets.
func mixOf(columns schema.Schema, scans []workload.Scan) map[string]float64 {
	const rare = 0.005
	mix, total := map[string]float64{}, totalWeight(scans)
	for _, scan := range scans {
		var names []string
		for _, column := range filterColumns([]workload.Scan{scan}) {
			names = append(names, columns[column].Name())
		}
		mix[strings.Join(names, ",")] += scan.Weight / total
	}
	maps.DeleteFunc(mix, func(_ string, share float64) bool { return share < rare })
	return mix
}

// moved is the share of today's scans that an earlier mix does not account for.
func moved(then, now map[string]float64) (share float64) {
	for _, columns := range slices.Sorted(maps.Keys(now)) {
		share += max(now[columns]-then[columns], 0)
	}
	return share
}

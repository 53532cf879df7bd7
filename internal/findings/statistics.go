package findings

import (
	"fmt"
	"slices"
	"strings"

	"floorplan/internal/phrase"
	"floorplan/internal/value"
	"floorplan/internal/workload"
)

// level is one place where a table keeps statistics.
type level struct {
	// where names it, and unit what it describes.
	where, unit string
	bounds      []value.Bounds
	// waste is what a scan reads needlessly if the level rules nothing out.
	waste                      func(*workload.Scan) float64
	cureMissing, cureTruncated string
}

// statistics finds filtered columns whose bounds are absent, or too short to tell values apart.
func (s Subject) statistics() []Finding {
	byColumn := make([][]workload.Scan, len(s.Table.Schema))
	for _, scan := range s.Scans {
		for _, column := range scan.Filter.Columns() {
			byColumn[column] = append(byColumn[column], scan)
		}
	}
	var found []Finding
	for column, scans := range byColumn {
		if len(scans) > 0 && !s.Table.Schema[column].Partition {
			found = slices.Concat(found, s.check(s.footers(column), column, scans), s.check(s.metadata(column), column, scans))
		}
	}
	return found
}

func (s Subject) check(l level, column int, scans []workload.Scan) []Finding {
	var missing, truncated int
	longest := longestConstant(scans, column)
	for _, b := range l.bounds {
		if !b.Known && !b.OnlyNulls {
			missing++
		} else if cutShort(b, longest) {
			truncated++
		}
	}
	name := s.Table.Schema[column].Name()
	finding := func(code Code, count int, fault, cure string) Finding {
		cost := s.cost(scans, l.waste) * float64(count) / float64(len(l.bounds))
		return Finding{Code: code, Cure: cure, BytesPerQuery: cost, Message: fmt.Sprintf(
			"In %s, %s %s for %s of %s, so no order lets a filter skip them there. That costs up to %s a query.",
			l.where, name, fault, phrase.Count(count), phrase.Plural(len(l.bounds), l.unit), phrase.Bytes(cost))}
	}
	var found []Finding
	if missing > 0 {
		found = append(found, finding(MissingStatistics, missing, "has no min and max", l.cureMissing))
	}
	if truncated > 1 && 2*truncated >= len(l.bounds) {
		found = append(found, finding(TruncatedStatistics, truncated, "has a min and max that end within a prefix which all values share", l.cureTruncated))
	}
	return found
}

// cutShort recognises bounds that differ only where a truncated maximum was rounded up, while
// queries ask for longer values. Writers keep 16 bytes or more.
func cutShort(b value.Bounds, longestConstant int) bool {
	const shortest = 16
	kept := len(b.Min.Bytes)
	return b.Min != b.Max && kept >= shortest && kept < longestConstant && strings.HasPrefix(b.Max.Bytes, b.Min.Bytes[:kept-1])
}

func longestConstant(scans []workload.Scan, column int) (longest int) {
	for _, scan := range scans {
		for filtered, set := range scan.Filter.Terms() {
			if filtered == column {
				longest = max(longest, len(set[0].Lo.Bytes))
			}
		}
	}
	return longest
}

func (s Subject) footers(column int) level {
	l := level{
		where: "the Parquet footers", unit: "row group",
		waste:         func(scan *workload.Scan) float64 { return s.read(scan).Bytes * (1 - s.Sample.Selectivity(scan.Filter)) },
		cureMissing:   "A rewrite writes them, even `floorplan apply --layout none`. Turn statistics on in the writer too.",
		cureTruncated: "A rewrite writes longer bounds. Raise the writer's limit too (parquet.statistics.truncate.length), or store the value without its prefix.",
	}
	if s.Table.Schema[column].Type.Kind == value.Timestamp {
		l.cureMissing += " INT96 times never have any: have Spark write TIMESTAMP_MICROS (spark.sql.parquet.outputTimestampType)."
	}
	for _, file := range s.Table.Files {
		for _, unit := range file.Units {
			if unit.Rows > 0 {
				l.bounds = append(l.bounds, unit.Bounds[column])
			}
		}
	}
	return l
}

// metadata is the table format's own level. Without it a reader opens each file to see its footer.
func (s Subject) metadata(column int) level {
	if s.Snapshot.Statistics == nil {
		return level{}
	}
	l := level{where: "the table's metadata", unit: "file", cureMissing: "A rewrite records them.", waste: func(scan *workload.Scan) float64 {
		return float64(len(s.Table.Files)) * (1 - s.Sample.Selectivity(scan.Filter)) * s.Engine.OpenBytes
	}}
	l.cureTruncated = "Store the value without its prefix."
	if cure := s.Snapshot.Cure(column); cure != "" {
		l.cureTruncated = "Run this, then rewrite: " + cure
	}
	if s.Snapshot.Statistics[column].Omitted {
		l.cureMissing = l.cureTruncated
	}
	for _, file := range s.Table.Files {
		if file.Bounds == nil {
			l.bounds = append(l.bounds, value.Bounds{})
		} else {
			l.bounds = append(l.bounds, file.Bounds[column])
		}
	}
	return l
}

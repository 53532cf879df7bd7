package findings

import (
	"slices"

	"floorplan/internal/measure"
	"floorplan/internal/sample"
	"floorplan/internal/search"
	"floorplan/internal/table"
	"floorplan/internal/target"
	"floorplan/internal/workload"
)

// Subject is a table and its log, to be searched for faults.
type Subject struct {
	Table    *measure.Table
	Snapshot *table.Snapshot
	Scans    []workload.Scan
	Queries  float64
	Engine   target.Target
	// Sample has the filter columns.
	Sample *sample.Sample
	// RowBytes is what a row of each column stores, by schema index.
	RowBytes []float64
}

// Find lists the faults that footers and the log show, the costliest first.
func (s Subject) Find() []Finding {
	found := slices.Concat(s.blindFilters(), Unread(s.Scans), s.fragments(), s.statistics())
	Rank(found)
	return found
}

// maxReplays is how many scans price one finding. More would cost time and change no cure.
const maxReplays = 48

func (s Subject) few(scans []workload.Scan) []workload.Scan {
	return search.Thin(scans, maxReplays, s.RowBytes)
}

// cost averages a figure of some of the log's scans over all of the table's queries.
func (s Subject) cost(scans []workload.Scan, figure func(*workload.Scan) float64) float64 {
	var total float64
	for _, scan := range s.few(scans) {
		total += scan.Weight * figure(&scan)
	}
	return total / max(1, s.Queries)
}

// read is what one run of a scan reads today.
func (s Subject) read(scan *workload.Scan) (reading measure.Reading) {
	for i := range s.Table.Files {
		reading.Add(s.Table.Files[i].Read(scan), 1)
	}
	return reading
}

package measure

import (
	"floorplan/internal/layout"
	"floorplan/internal/record"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// Measured is a Measurement with what it rests on, and perhaps another table's beside it.
type Measured struct {
	Table    string            `json:"table"`
	Coverage workload.Coverage `json:"queries"`
	Measurement
	Against *Measured `json:"against,omitempty"`
}

// Inspected is an Inspection with what the table says of itself.
type Inspected struct {
	Table  string       `json:"table"`
	Format table.Format `json:"format"`
	Inspection
	// Layout and Ledger are nil unless floorplan has laid the table out. Then ForeignFiles counts
	// the files that it did not write in that layout.
	Layout       *layout.Spec   `json:"layout,omitempty"`
	Ledger       *record.Ledger `json:"ledger,omitempty"`
	ForeignFiles int            `json:"files_from_other_writers,omitempty"`
}

// Inspected describes the table with its record.
func (t *Table) Inspected(snapshot *table.Snapshot, kept record.Record) Inspected {
	inspected := Inspected{Table: snapshot.Name, Format: snapshot.Format, Inspection: t.Inspect()}
	if !kept.Exists() {
		return inspected
	}
	inspected.Layout, inspected.Ledger = &kept.Layout.Spec, &kept.Ledger
	runOf := kept.RunOf()
	for _, file := range snapshot.Files {
		if runOf[record.IDOf(file.Location, file.Size)] == 0 {
			inspected.ForeignFiles++
		}
	}
	return inspected
}

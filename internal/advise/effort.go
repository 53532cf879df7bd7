package advise

import (
	"os"
	"time"

	"floorplan/internal/rewrite"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

const (
	// patience is how long a rewrite may take before a cluster is worth the trouble.
	patience = 4 * time.Hour
	// storeBytesPerSecond is assumed of an object store, which sends the table, takes it back and sends that for the check.
	storeBytesPerSecond, storePasses = 200e6, 3
)

// Effort is what the advised rewrite is predicted to take on this machine.
type Effort struct {
	rewrite.Effort
	// Cluster says why the rewrite is better done on one, if it is.
	Cluster Shortage `json:"use_cluster,omitempty"`
}

// Shortage is what one machine lacks.
type Shortage string

// The shortages.
const (
	ShortOfTime Shortage = "time"
	ShortOfDisk Shortage = "disk"
)

func (a *Advice) predictEffort(options Options) {
	if !a.Changes() {
		return
	}
	var parts []rewrite.Extent
	files := a.Footers.Files
	for partition := range table.Partitions(a.Snapshot.Files) {
		part := rewrite.Extent{Columns: len(a.Snapshot.Schema)}
		for _, file := range files[:len(partition)] {
			part.Rows, part.Bytes = part.Rows+file.Whole.Rows, part.Bytes+file.Size
		}
		parts, files = append(parts, part), files[len(partition):]
	}
	a.Effort = &Effort{Effort: rewrite.Predict(parts, options.MemoryBytes)}
	disk := a.Snapshot.Location
	if storage.Remote(disk) {
		disk, a.Effort.Seconds = os.TempDir(), max(a.Effort.Seconds, storePasses*float64(a.Today.Bytes)/storeBytesPerSecond)
	}
	if free, known := storage.FreeBytes(disk); known && free < a.Effort.SpillBytes {
		a.Effort.Cluster = ShortOfDisk
	} else if a.Effort.Seconds > patience.Seconds() {
		a.Effort.Cluster = ShortOfTime
	}
}

package maintain

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"floorplan/internal/advise"
	"floorplan/internal/apply"
	"floorplan/internal/measure"
	"floorplan/internal/progress"
	"floorplan/internal/record"
	"floorplan/internal/table"
	"floorplan/internal/workload"
)

// journal writes the record that goes with each commit of one run.
type journal struct {
	*night
	snapshot  *table.Snapshot
	action    record.Action
	predicted float64
	// settles says that, once the run is done, nothing else would pay.
	settles bool

	// done is the run's changes so far. gained is what they spare a query of the log, and saving one of the horizon.
	done           table.Change
	gained, saving float64
	ledger         record.Ledger
}

// note gives the record as it is once a change has been committed, after those noted before.
func (j *journal) note(ctx context.Context, change table.Change) ([]byte, error) {
	j.done.Removed, j.done.Added = append(j.done.Removed, change.Removed...), append(j.done.Added, change.Added...)
	if err := j.measure(ctx, change); err != nil {
		return nil, err
	}
	entry := record.Entry{
		At: time.Now().UTC().Truncate(time.Second), Action: j.action, Layout: j.record.Layout.Spec.String(),
		Before: j.read, Predicted: j.predicted, Measured: j.read - j.gained, Saving: j.saving,
	}
	for _, file := range j.done.Removed {
		entry.BytesRewritten += file.Size
	}
	next := j.record.Rewritten(j.snapshot, j.done)
	j.ledger = next.Ledger.Add(entry, j.newDays, j.newDays*j.queriesPerDay(), j.Prices.Ratio(), j.lifeDays())
	next.Ledger, next.Settled = j.ledger, ""
	if entry.BytesRewritten > 0 && j.unpruned > 0 {
		next.FreshShare = entry.Measured / j.unpruned
	}
	if j.settles {
		next.Settled = j.digest(record.Sizes(j.snapshot, j.done))
	}
	return next.Encode()
}

// measure reads the footers of a change's new files, before they are published.
func (j *journal) measure(ctx context.Context, change table.Change) error {
	if j.usage.Queries == 0 || len(change.Removed) == 0 {
		return nil
	}
	staged := make([]table.File, len(change.Added))
	for i, file := range change.Added {
		staged[i] = table.File{Location: file.Location, Size: file.Size, Rows: file.Rows, Open: file.Open, Constants: file.Place.Like.Constants}
	}
	added, err := measure.Footers(ctx, j.table.Schema, staged)
	if err != nil {
		return err
	}
	gone := map[string]bool{}
	for _, file := range change.Removed {
		gone[file.Location] = true
	}
	var removed []measure.File
	for _, file := range j.table.Files {
		if gone[file.Location] {
			removed = append(removed, file)
		}
	}
	j.gained += perQuery(removed, j.logged, j.queriesPerDay()) - perQuery(added.Files, j.logged, j.queriesPerDay())
	j.saving += perQuery(removed, j.coming, j.queriesPerDay()) - perQuery(added.Files, j.coming, j.queriesPerDay())
	return nil
}

// perQuery is what the average of some queries, which make some scans, reads of some files.
func perQuery(files []measure.File, scans []workload.Scan, queries float64) float64 {
	var read measure.Reading
	for i := range files {
		read.Add(files[i].ReadAll(scans), 1)
	}
	return read.Per(queries).Bytes
}

// Recorded makes a rewrite that the user asked for leave its layout in the table's record. With the
// advice that it follows, the record also learns what the layout is for, and what it saves.
func Recorded(ctx context.Context, t table.Table, job apply.Job, advice *advise.Advice, terms Terms) (apply.Job, error) {
	found, err := record.Load(ctx, t)
	if errors.Is(err, fs.ErrPermission) { // a managed table bucket admits no file but the format's own
		progress.Warn(ctx, "the table cannot keep a layout record, so `maintain` will not know this rewrite: %v", err)
		return job, nil
	}
	if err != nil && !errors.Is(err, record.ErrDamaged) {
		return job, err
	}
	n := &night{Terms: terms.orDefault(), record: found.Adopt(job.Plan)}
	n.record.Compression, n.record.FileBytes = job.Compression, job.FileBytes
	j := &journal{night: n, snapshot: job.Snapshot, action: record.Applied}
	if advice != nil {
		n.table, n.usage = advice.Footers, advice.Usage
		n.observe(time.Now())
		n.record.Mix = mixOf(n.table.Schema, n.logged)
		if advice.BytesBefore > 0 {
			j.predicted = n.read * advice.BytesAfter / advice.BytesBefore
		}
	}
	job.Record = j.note
	return job, nil
}

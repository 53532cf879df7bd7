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
)

// journal writes the record that goes with each commit of one run.
type journal struct {
	*night
	snapshot  *table.Snapshot
	action    record.Action
	predicted float64
	// settles says that nothing else would pay once all of the chosen files have been replaced.
	settles bool
	chosen  int
	// tally is of the commits so far, and offered counts the one under way too.
	tally, offered tally
}

// tally is some of a run's changes. gained is what they spare a query of the log, and saving one of the horizon.
type tally struct {
	done           table.Change
	gained, saving float64
	ledger         record.Ledger
}

// keep has a job store the record with each of its commits.
func (j *journal) keep(job *apply.Job) { job.Record, job.Committed = j.note, j.committed }

func (j *journal) committed() { j.tally = j.offered }

// note gives the record as it is once a change has been committed, after those that were before.
func (j *journal) note(ctx context.Context, change table.Change) ([]byte, error) {
	j.offered = j.tally
	t := &j.offered
	t.done.Removed, t.done.Added = append(t.done.Removed, change.Removed...), append(t.done.Added, change.Added...)
	if err := j.measure(ctx, change); err != nil {
		return nil, err
	}
	entry := record.Entry{
		At: time.Now().UTC().Truncate(time.Second), Action: j.action, Layout: j.record.Layout.Spec.String(),
		Before: j.read, Predicted: j.predicted, Measured: j.read - t.gained, Saving: t.saving,
	}
	for _, file := range t.done.Removed {
		entry.BytesRewritten += file.Size
	}
	next := j.record.Rewritten(j.snapshot, t.done)
	t.ledger = next.Ledger.Add(entry, j.newDays, j.newDays*j.queriesPerDay(), j.Prices.Ratio(), j.lifeDays())
	next.Ledger, next.Settled = t.ledger, ""
	if entry.BytesRewritten > 0 && j.unpruned > 0 {
		next.FreshShare = entry.Measured / j.unpruned
	}
	if j.settles && len(t.done.Removed) >= j.chosen {
		next.Settled = j.digest(record.Sizes(j.snapshot, t.done))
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
		staged[i] = table.File{
			Location: file.Location, Size: file.Size, Rows: file.Rows, Open: file.Open,
			Constants: file.Place.Like.Constants, Buckets: file.Place.Like.KeptBuckets.Under(j.record.Layout.Spec, j.table.Schema),
		}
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
	j.offered.gained += j.perQuery(removed, j.logged) - j.perQuery(added.Files, j.logged)
	j.offered.saving += j.perQuery(removed, j.coming) - j.perQuery(added.Files, j.coming)
	return nil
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
	job.Finished = n.record.Resume(job.Stamp())
	j.keep(&job)
	return job, nil
}

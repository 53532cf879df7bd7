package iceberg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/rest"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/compaction"

	"floorplan/internal/table"
)

const (
	// commitAttempts bounds the races with appenders that a commit may lose.
	commitAttempts = 30
	backoffStep    = 20 * time.Millisecond
	lookupTimeout  = time.Minute
)

// errOvertaken says that another commit came first, and that ours may yet be tried on top of it.
var errOvertaken = fmt.Errorf("%w: other writers won %d commits in a row; try again at a quieter time", table.ErrConflict, commitAttempts)

// swap replaces data files with others that hold the same live rows.
type swap struct {
	// read is the table as the new files were made from it, and removed its files with their deletes then.
	read    *state
	removed liveFiles
	staging *table.Staging
	staged  []table.Staged
	// fill adds the new files to a draft. It is called again for each attempt.
	fill func(*draft) error
}

// draft is one attempt at a swap, on top of the table as it is now.
type draft struct {
	now     *state
	tx      *icetable.Transaction
	summary ice.Properties
	// added are data files, and deletes position deletes that apply to them.
	added, deletes []ice.DataFile
	updates        []icetable.Update
}

// commit publishes a swap as a replace snapshot.
//
// iceberg-go's own retry is not used: it gives up on any append under the SQL catalog or when
// delete files are dropped, and does not notice a change of schema.
func (t *Table) commit(ctx context.Context, change swap) (icetable.Snapshot, error) {
	for attempt := range commitAttempts {
		time.Sleep(rand.N(1 + time.Duration(attempt)*backoffStep))
		now, err := t.read(ctx)
		if err != nil {
			return icetable.Snapshot{}, err
		}
		if err := change.check(now); err != nil {
			return icetable.Snapshot{}, err
		}
		request, snapshot, err := change.prepare(ctx, now)
		if err != nil {
			return icetable.Snapshot{}, fmt.Errorf("writing the table's new metadata: %w", err)
		}
		err = change.staging.Offer(ctx, change.staged, func() error { return t.publish(ctx, request, snapshot) })
		if !errors.Is(err, errOvertaken) {
			return snapshot, err
		}
	}
	return icetable.Snapshot{}, errOvertaken
}

// check proves that the removed files still hold the rows that were read from them.
func (change swap) check(now *state) error {
	if now.Metadata().TableUUID() != change.read.Metadata().TableUUID() {
		return fmt.Errorf("%w: it was dropped and made again; run again", table.ErrConflict)
	}
	if now.Schema().ID != change.read.Schema().ID {
		return fmt.Errorf("%w: its schema was altered; run again", table.ErrConflict)
	}
	for location, read := range change.removed {
		live, found := now.files[location]
		if !found || !maps.Equal(deleteNames(read), deleteNames(live)) {
			return fmt.Errorf("%w: rows of %s were deleted, updated or rewritten; run again", table.ErrConflict, location)
		}
	}
	return now.writable()
}

func deleteNames(task icetable.FileScanTask) map[string]bool {
	names := map[string]bool{}
	for _, file := range deletesOf(task) {
		names[file.FilePath()] = true
	}
	return names
}

// prepare writes the manifests of an attempt, and gives the request that would publish them.
func (change swap) prepare(ctx context.Context, now *state) (request icetable.TableCommit, snapshot icetable.Snapshot, err error) {
	d := &draft{now: now, tx: now.NewTransaction(), summary: ice.Properties{commitKey: table.NewRunID(), "engine-name": "floorplan"}}
	if err := change.fill(d); err != nil {
		return request, snapshot, err
	}
	obsolete, err := now.obsoleteWith(ctx, change.removed)
	if err != nil {
		return request, snapshot, err
	}
	if err := d.tx.NewRewrite(d.summary).ApplyResult(icetable.CompactionGroupResult{OldDataFiles: obsolete, NewDataFiles: d.added}).Commit(ctx); err != nil {
		return request, snapshot, err
	}
	staged, err := d.tx.StagedTable()
	if err != nil {
		return request, snapshot, err
	}
	if snapshot, err = withDeletes(ctx, staged.Table, d.deletes); err != nil {
		return request, snapshot, err
	}
	if request, err = d.tx.TableCommit(); err != nil {
		return request, snapshot, err
	}
	for _, update := range request.Updates {
		switch update.Action() {
		case icetable.UpdateAddSnapshot:
			d.updates = append(d.updates, icetable.NewAddSnapshotUpdate(&snapshot))
		case icetable.UpdateSetProperties: // a name mapping that iceberg-go adds unasked
		default:
			d.updates = append(d.updates, update)
		}
	}
	request.Updates, request.Requirements = d.updates, append(request.Requirements, icetable.AssertCurrentSchemaID(now.Schema().ID))
	return request, snapshot, nil
}

// obsoleteWith lists some data files, and the delete files that apply to no others. Dead equality
// deletes must go, or readers that cannot apply them go on refusing the table.
func (s *state) obsoleteWith(ctx context.Context, removed liveFiles) ([]ice.DataFile, error) {
	var data []ice.DataFile
	paths := map[string]struct{}{}
	for _, task := range removed {
		data, paths[task.File.FilePath()] = append(data, task.File), struct{}{}
	}
	files, err := s.FS(ctx)
	if err != nil {
		return nil, err
	}
	positions, err := icetable.CollectDeadPositionDeletes(ctx, files, s.CurrentSnapshot(), paths)
	if err != nil {
		return nil, err
	}
	equalities, err := compaction.CollectDeadEqualityDeletesWithSpecs(ctx, files, s.Metadata(), s.CurrentSnapshot(), paths)
	return slices.Concat(data, positions, equalities), err
}

// publish sends a request to the catalog. After any error it looks the outcome up, even if
// interrupted or told of a conflict: a client that retries may have lost the race to itself.
func (t *Table) publish(ctx context.Context, request icetable.TableCommit, snapshot icetable.Snapshot) error {
	_, _, failure := t.catalog.CommitTable(ctx, t.name, request.Requirements, request.Updates)
	if failure == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
	defer cancel()
	after, err := t.load(ctx)
	switch {
	case err != nil:
	case after.SnapshotByID(snapshot.SnapshotID) != nil:
		return nil
	case errors.Is(failure, rest.ErrForbidden), errors.Is(failure, rest.ErrUnauthorized), errors.Is(failure, rest.ErrBadRequest):
		return fmt.Errorf("the catalog refused the commit (%w), so a rewrite in place is %w: use --to, or the statement that `advise` prints", failure, table.ErrUnsupported)
	case errors.Is(failure, icetable.ErrCommitFailed), outdated(request, snapshot, after.Metadata()):
		return errOvertaken
	}
	return fmt.Errorf("%w (%w): the rows are safe either way, and the new files are kept; look for snapshot %d",
		table.ErrUnknownOutcome, failure, snapshot.SnapshotID)
}

// outdated reports whether the catalog would refuse a request, should it arrive after all.
func outdated(request icetable.TableCommit, snapshot icetable.Snapshot, now icetable.Metadata) bool {
	return now.Version() > 1 && now.LastSequenceNumber() >= snapshot.SequenceNumber ||
		slices.ContainsFunc(request.Requirements, func(r icetable.Requirement) bool { return r.Validate(now) != nil })
}

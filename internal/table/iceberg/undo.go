package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// restoredMark, in the name of a copy, comes before the name that the file first had.
const restoredMark = ".restored-"

var errExpired = errors.New("too late to undo: the snapshots from before the rewrite have expired")

// Undo implements table.Table.
//
// It puts back copies of the old files. Iceberg's incremental expiry deletes every file that an
// expired snapshot removed, even if a later snapshot has added it again.
func (t *Table) Undo(ctx context.Context, _ table.CommitOptions) (event table.Event, err error) {
	now, err := t.read(ctx)
	if err != nil {
		return event, err
	}
	commits := lastRun(now.Table)
	if len(commits) == 0 {
		return event, table.ErrNothingToUndo
	}
	old, ours, err := now.swappedBy(ctx, commits)
	if err != nil {
		return event, err
	}
	store := t.store(now.Table)
	staging, err := t.stage(store, now, table.Intent{})
	if err != nil {
		return event, err
	}
	defer func() { err = errors.Join(err, staging.Close(ctx)) }()
	restored, err := restoreAll(ctx, staging, &deleteReader{store: store, state: now}, old)
	if err != nil {
		return event, err
	}
	change := swap{read: now, removed: ours, staging: staging, fill: func(d *draft) error {
		d.summary[undoKey] = summaryOf(commits[0])[runKey]
		d.updates = formerDefaults(d.now.Metadata(), commits)
		return addRestored(d, restored)
	}}
	for _, file := range restored {
		change.staged = append(change.staged, file.data.Staged)
		if file.deletes != nil {
			change.staged = append(change.staged, file.deletes.Staged)
		}
	}
	snapshot, err := t.commit(ctx, change)
	return eventOf(snapshot), err
}

// lastRun lists the commits of the newest rewrite that has not been undone, newest first.
func lastRun(loaded *icetable.Table) []icetable.Snapshot {
	var commits []icetable.Snapshot
	undone := map[string]bool{"": true}
	for _, snapshot := range lineage(loaded) {
		summary := summaryOf(snapshot)
		undone[summary[undoKey]] = true
		if run := summary[runKey]; !undone[run] && (commits == nil || run == summaryOf(commits[0])[runKey]) {
			commits = append(commits, snapshot)
		}
	}
	return commits
}

// swappedBy gives the files that some commits removed, with their deletes then, and the live files
// that took their place: those that the commits added, or copies that an undo has made of them.
func (s *state) swappedBy(ctx context.Context, commits []icetable.Snapshot) (old, ours liveFiles, err error) {
	old, ours = liveFiles{}, liveFiles{}
	live := map[string]string{}
	for location := range s.files {
		live[firstName(location)] = location
	}
	for _, commit := range commits {
		if commit.ParentSnapshotID == nil || s.SnapshotByID(*commit.ParentSnapshotID) == nil {
			return nil, nil, errExpired
		}
		before, err := s.plan(ctx, icetable.WithSnapshotID(*commit.ParentSnapshotID))
		if err != nil {
			return nil, nil, err
		}
		after, err := s.plan(ctx, icetable.WithSnapshotID(commit.SnapshotID))
		if err != nil {
			return nil, nil, err
		}
		for added := range after {
			if _, kept := before[added]; kept {
				delete(before, added)
				continue
			}
			location, found := live[firstName(added)]
			if !found || len(deletesOf(s.files[location])) > 0 {
				return nil, nil, fmt.Errorf("%w: rows of %s were deleted, updated or rewritten since, and undoing would lose that", table.ErrConflict, added)
			}
			ours[location] = s.files[location]
		}
		maps.Copy(old, before)
	}
	if len(ours) == 0 {
		return nil, nil, fmt.Errorf("%w: the last one only dropped files whose rows were all deleted", table.ErrNothingToUndo)
	}
	return old, ours, nil
}

func firstName(location string) string {
	parts := strings.Split(strings.TrimSuffix(path.Base(location), ".parquet"), restoredMark)
	return parts[len(parts)-1]
}

// restoredFile is a staged copy of an old file, and the positions that were deleted from it, if any.
type restoredFile struct {
	original      ice.DataFile
	data, deletes *newFile
}

func restoreAll(ctx context.Context, staging *table.Staging, reader *deleteReader, old liveFiles) ([]restoredFile, error) {
	home := reader.state.dataFolder()
	root, err := storage.Locate(home)
	if err != nil {
		return nil, err
	}
	restored := make([]restoredFile, len(old))
	copiers, ctx := errgroup.WithContext(ctx)
	copiers.SetLimit(parallelRequests)
	for i, location := range slices.Sorted(maps.Keys(old)) {
		copiers.Go(func() error {
			task := old[location]
			stem := fmt.Sprintf("part-00000-%06d-%s%s%s", i, staging.Run, restoredMark, firstName(location))
			copied := table.Staged{Location: storage.Join(root, stem+".parquet")}
			err := staging.Copy(ctx, location, stem+".parquet")
			if errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("too late to undo: %s is gone", location)
			}
			restored[i] = restoredFile{original: task.File, data: copyOf(task.File, copied)}
			if load := reader.loader(task); load != nil && err == nil {
				restored[i].deletes, err = stagePositions(ctx, staging, table.Place{Name: stem + "-deletes.parquet"}, pathIn(home, copied.Location), load)
			}
			return err
		})
	}
	return restored, copiers.Wait()
}

func addRestored(d *draft, restored []restoredFile) error {
	for _, file := range restored {
		home, spec, tuple := d.now.dataFolder(), d.now.specs[file.original.SpecID()], file.original.Partition()
		entry, err := file.data.entry(ice.EntryContentData, home, spec, tuple)
		if err != nil {
			return err
		}
		if order := file.original.SortOrderID(); order != nil {
			entry.SortOrderID(*order)
		}
		d.added = append(d.added, entry.Build())
		if file.deletes != nil {
			if entry, err = file.deletes.entry(ice.EntryContentPosDeletes, home, spec, tuple); err != nil {
				return err
			}
			d.deletes = append(d.deletes, entry.Build())
		}
	}
	return nil
}

// formerDefaults takes back the sort order and the spec that some commits set, unless they were
// changed again. In format version 1, a spec can never lose a field.
func formerDefaults(now icetable.Metadata, commits []icetable.Snapshot) []icetable.Update {
	var updates []icetable.Update
	for _, commit := range commits {
		var before, after int
		changed := func(key string) bool {
			_, err := fmt.Sscan(summaryOf(commit)[key], &before, &after)
			return err == nil
		}
		if changed(orderChangeKey) && after == now.DefaultSortOrder() {
			updates = append(updates, icetable.NewSetDefaultSortOrderUpdate(before))
		}
		if changed(specChangeKey) && after == now.DefaultPartitionSpec() && now.Version() > 1 {
			updates = append(updates, icetable.NewSetDefaultSpecUpdate(before))
		}
	}
	return updates
}

package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// historyLimit is how many commits History reads: enough to learn a rate of writing.
const historyLimit = 2000

// oldest is the first version from which the log's entries run unbroken to the latest.
func (l listing) oldest() int64 {
	version := l.checkpointed + 1
	for l.commits[version-1].Location != "" {
		version--
	}
	return version
}

// History implements table.Table.
func (t *Table) History(ctx context.Context) ([]table.Event, error) {
	found, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	var events []table.Event
	sizes := map[string]int64{}
	for e, err := range t.entries(ctx, max(found.oldest(), found.latest-historyLimit+1), found.latest) {
		if err != nil {
			return nil, err
		}
		events = append(events, eventOf(e.actions, found.commits[e.version].Modified, sizes))
	}
	return events, nil
}

// eventOf sums up a commit. It notes the sizes of files, which a later remove may leave out.
func eventOf(actions []action, written time.Time, sizes map[string]int64) table.Event {
	info := infoOf(actions)
	event := table.Event{
		Time: written, Operation: info.Operation, Writer: cmp.Or(info.EngineInfo, info.ClientVersion),
		Ours: info.EngineInfo == engineInfo,
	}
	if millis := cmp.Or(info.InCommitTimestamp, info.Timestamp); millis != 0 {
		event.Time = time.UnixMilli(millis)
	}
	// A path that is both removed and added only got a new deletion vector: no file was written.
	net, changed := map[string]int{}, false
	for _, each := range actions {
		if each.Add != nil {
			net[each.Add.Path]++
		} else if each.Remove != nil {
			net[each.Remove.Path]--
		}
		if file := each.file(); file != nil {
			sizes[file.Path], changed = cmp.Or(file.Size, sizes[file.Path]), changed || file.DataChange
		}
	}
	for path, count := range net {
		if count > 0 {
			event.FilesAdded, event.BytesAdded = event.FilesAdded+1, event.BytesAdded+sizes[path]
		} else if count < 0 {
			event.FilesRemoved, event.BytesRemoved = event.FilesRemoved+1, event.BytesRemoved+sizes[path]
		}
	}
	event.Rewrite = len(net) > 0 && !changed
	return event
}

// run is all that one Replacement committed.
type run struct {
	id             string
	removed, added []*fileAction
}

// lastRun finds the newest rewrite, up to a version, that has not been undone.
func (t *Table) lastRun(ctx context.Context, version int64) (*run, error) {
	found, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	var runs []*run
	for e, err := range t.entries(ctx, found.oldest(), version) {
		if err != nil {
			return nil, err
		}
		info := infoOf(e.actions)
		if info.Undoes != "" {
			runs = slices.DeleteFunc(runs, func(r *run) bool { return r.id == info.Undoes })
		}
		if info.Run == "" {
			continue
		}
		i := slices.IndexFunc(runs, func(r *run) bool { return r.id == info.Run })
		if i < 0 {
			i, runs = len(runs), append(runs, &run{id: info.Run})
		}
		runs[i].take(e.actions)
	}
	if len(runs) == 0 {
		return nil, table.ErrNothingToUndo
	}
	return runs[len(runs)-1], nil
}

func (r *run) take(actions []action) {
	for _, each := range actions {
		if each.Add != nil {
			r.added = append(r.added, each.Add)
		} else if each.Remove != nil {
			r.removed = append(r.removed, each.Remove)
		}
	}
}

// Undo implements table.Table.
func (t *Table) Undo(ctx context.Context, options table.CommitOptions) (table.Event, error) {
	now, err := t.load(ctx)
	if err != nil {
		return table.Event{}, err
	}
	last, err := t.lastRun(ctx, now.version)
	if err != nil {
		return table.Event{}, err
	}
	x, err := t.transact(now, options)
	if err != nil {
		return table.Event{}, err
	}
	for _, file := range last.added {
		if key, err := t.keyOf(file); err != nil || now.files[key] == nil {
			return table.Event{}, fmt.Errorf("%w: rows of %s were deleted, updated or rewritten since, and undoing would lose that", table.ErrConflict, file.Path)
		}
	}
	for _, file := range last.removed {
		if err := t.revive(ctx, now, file); err != nil {
			return table.Event{}, err
		}
	}
	info := commitInfo{Operation: "OPTIMIZE", Parameters: map[string]string{"predicate": "[]", "zOrderBy": "[]"}, Undoes: last.id}
	if err := x.commit(ctx, info, last.added, last.removed); err != nil {
		return table.Event{}, err
	}
	info.EngineInfo = engineInfo
	return eventOf(swap(info, last.added, last.removed), time.Now(), map[string]int64{}), nil
}

// revive turns a remove back into an add, if what it names can still be read.
func (t *Table) revive(ctx context.Context, now *state, file *fileAction) error {
	key, err := t.keyOf(file)
	if err != nil {
		return err
	}
	if now.files[key] != nil || file.Vector != nil && !now.protocol.has(deletionVectors) {
		return fmt.Errorf("%w: %s can no longer be put back", table.ErrConflict, file.Path)
	}
	var object storage.Object
	if object, err = t.store.Stat(ctx, key.location); err == nil && file.Vector != nil {
		_, err = t.deletedRows(ctx, file.Vector)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("too late to undo: %s has been vacuumed", file.Path)
	}
	file.PartitionValues = spellNulls(file.PartitionValues, nil)
	file.ModificationTime, file.DeletionTimestamp, file.ExtendedFileMetadata = object.Modified.UnixMilli(), 0, false
	return err
}

package apply_test

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"floorplan/internal/apply"
	"floorplan/internal/predicate"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/tabletest"
	"floorplan/internal/value"
)

var must = tabletest.Must

func snapshotAt(t *testing.T, store storage.Store, location string) *table.Snapshot {
	snapshot, err := folder.Open(store, location).Snapshot(t.Context())
	must(t, err)
	return snapshot
}

// newJob sorts a table of one partition by value. Its file n has the ids 10n to 10n+9, with falling values.
func newJob(t *testing.T, store storage.Store) apply.Job {
	root := t.TempDir()
	for file := range int64(4) {
		var rows []tabletest.Row
		for id := 10 * file; id < 10*file+10; id++ {
			rows = append(rows, tabletest.Row{ID: id, Value: 100 - id})
		}
		must(t, store.Put(t.Context(), fmt.Sprintf("%s/region=eu/shift=x/file%d.parquet", root, file), tabletest.Parquet(t, rows)))
	}
	job := tabletest.JobFor(t, snapshotAt(t, store, root), "sort(value)")
	job.To = filepath.Join(t.TempDir(), "new")
	return job
}

// firstIDs runs a job, and gives the first id in each file of the destination.
func firstIDs(t *testing.T, job apply.Job) (ids []int64) {
	_, err := apply.Run(t.Context(), job)
	must(t, err)
	snapshot := snapshotAt(t, storage.Disk{}, job.To)
	for _, file := range snapshot.Files {
		ids = append(ids, tabletest.Read(t, snapshot.Schema, file)[0].ID)
	}
	return ids
}

func TestChoosingFiles(t *testing.T) {
	for name, c := range map[string]struct {
		choose func(*apply.Job)
		want   []int64
	}{
		"all": {func(*apply.Job) {}, []int64{39, 19}},
		"by a filter on their statistics": {func(j *apply.Job) {
			j.Where = predicate.In(0, predicate.OneOf(value.OfInt(5), value.OfInt(25)))
		}, []int64{10, 30, 29}},
		"by a budget that is less than their partition": {func(j *apply.Job) {
			j.BudgetBytes = j.Snapshot.Files[0].Size * 5 / 2
		}, []int64{20, 30, 19}},
		"in groups with their own layouts": {func(j *apply.Job) {
			byID := tabletest.JobFor(t, j.Snapshot, "sort(id)").Plan.Layout
			j.Groups = []apply.Group{{Files: j.Snapshot.Files[2:], Layout: j.Plan.Layout}, {Files: j.Snapshot.Files[:1], Layout: byID}}
		}, []int64{10, 39, 0}},
	} {
		job := newJob(t, storage.Disk{})
		c.choose(&job)
		if got := firstIDs(t, job); !slices.Equal(got, c.want) {
			t.Errorf("%s: the files start with %v, want %v", name, got, c.want)
		}
	}
}

// fullDisk has no room for a data file.
type fullDisk struct{ storage.Disk }

func (d fullDisk) Create(ctx context.Context, location string) (storage.Writer, error) {
	w, err := d.Disk.Create(ctx, location)
	return fullWriter{w}, err
}

type fullWriter struct{ storage.Writer }

func (fullWriter) Write([]byte) (int, error) { return 0, syscall.ENOSPC }

// forgetful is a rewriter that writes nothing and says that all is well.
type forgetful struct{}

func (forgetful) Prepare(context.Context, *apply.Work) (apply.RewriteFunc, error) {
	return func(context.Context, []apply.Part, table.Replacement) ([]table.Staged, error) { return nil, nil }, nil
}

func TestAFailedJobLeavesNothing(t *testing.T) {
	for want, c := range map[string]struct {
		store storage.Store
		spoil func(*apply.Job)
	}{
		"no space left on device: free some space": {fullDisk{}, func(*apply.Job) {}},
		"choose another disk": {nil, func(j *apply.Job) {
			j.Groups, j.Snapshot.Files[0].Size = []apply.Group{}, 1<<60
		}},
		"40 rows off": {nil, func(j *apply.Job) { j.Rewriter, j.SkipCheck = forgetful{}, true }},
		"in two groups": {nil, func(j *apply.Job) {
			j.Groups = slices.Repeat([]apply.Group{{Files: j.Snapshot.Files, Layout: j.Plan.Layout}}, 2)
		}},
		"before it was published": {nil, func(j *apply.Job) {
			j.Record = func(_ context.Context, change table.Change) ([]byte, error) {
				return nil, os.Remove(change.Added[0].Location)
			}
		}},
	} {
		job := newJob(t, cmp.Or[storage.Store](c.store, storage.Disk{}))
		c.spoil(&job)
		_, err := apply.Run(t.Context(), job)
		if left, _ := os.ReadDir(filepath.Dir(job.To)); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and left %v, want %q", err, left, want)
		}
	}
}

package tabletest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"floorplan/internal/apply"
	"floorplan/internal/predicate"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Run runs the suite.
func Run(t *testing.T, format Format) {
	run := func(cases map[string]func(*world)) {
		for name, test := range cases {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(newWorld(t, format, "eu", "us & a/b=%"))
			})
		}
	}
	run(map[string]func(*world){
		"files list in layout order":             listsInOrder,
		"some partitions keep all their values":  somePartitions,
		"rows do not multiply after checkpoints": afterCheckpoints,
		"deleted rows stay deleted":              deletedRows,
		"an older file lacks a column":           evolvedSchema,
		"a concurrent append is kept":            concurrentAppend,
		"a concurrent delete is not undone":      refusing((*world).deleteFirst),
		"a dropped partition is not revived":     refusing(dropRegion),
		"an interrupted run leaves nothing":      interrupted,
		"a budget goes on where it stopped":      budgeted,
		"a dry run writes nothing":               dryRun,
		"the record is kept":                     record,
		"Spark keeps the rows":                   onSpark,
		"a copy is whole":                        copied,
	})
	if format.InPlace {
		run(map[string]func(*world){
			"a concurrent schema change is refused": refusing(func(w *world) { w.writer.AddNote() }),
			"a concurrent rewrite is refused":       refusing(func(w *world) { w.rewrite(w.job("sort(id)")) }),
			"a conflict costs one part":             conflictInOnePart,
			"undo keeps later appends":              undoes,
			"undo does not revive deleted rows":     undoAfterDelete,
			"the history shows who wrote what":      history,
		})
	}
	t.Run("each operation fails in turn", func(t *testing.T) { failEach(t, format) })
}

func listsInOrder(w *world) {
	before := w.snapshot()
	result := w.rewrite(w.job("sort(value)"))
	after := w.snapshot()
	if result.Rows != int64(len(w.want)) || result.FilesWritten != 8 || len(after.Files) != 8 {
		w.Errorf("four partitions of 30 rows became %d files: %+v", len(after.Files), result)
	}
	if after.Version == before.Version || w.InPlace && after.Identity != before.Identity {
		w.Errorf("%s at %s became %s at %s", before.Identity, before.Version, after.Identity, after.Version)
	}
	for partition := range table.Partitions(after.Files) {
		var rows []Row
		for _, file := range partition {
			rows = append(rows, Read(w, after.Schema, file)...)
		}
		if !slices.IsSortedFunc(rows, func(a, b Row) int { return cmp.Compare(a.Value, b.Value) }) {
			w.Errorf("%s is out of order: %v", partition[0].Partition, rows)
		}
	}
	w.checkNoStrays()
}

func only(w *world, job apply.Job, column, text string) apply.Job {
	at, err := job.Snapshot.Schema.Key(schema.Path{column})
	Must(w, err)
	job.Where = predicate.In(at, predicate.OneOf(value.OfString(text)))
	return job
}

func somePartitions(w *world) {
	w.rewrite(only(w, w.job("sort(value)"), "shift", "x"))
	after := w.snapshot()
	for _, file := range after.Files {
		if shift := Read(w, after.Schema, file)[0].Shift; (table.RunOf(file.Location) != "") != (shift == "x") {
			w.Errorf("shift %s has the file %s", shift, file.Location)
		}
	}
}

func afterCheckpoints(w *world) {
	w.deleteFirst()
	for _, spec := range []string{"sort(value)", "zorder(id, value)", "sort(id)"} {
		w.writer.Checkpoint()
		w.rewrite(w.job(spec))
	}
}

func deletedRows(w *world) {
	w.deleteFirst()
	w.rewrite(w.job("sort(value)"))
	w.deleteFirst()
	if w.rewrite(w.job("sort(value)")); slices.ContainsFunc(w.snapshot().Files, func(f table.File) bool { return f.Deleted != nil }) {
		w.Error("a rewritten file still has deletes")
	}
}

func evolvedSchema(w *world) {
	w.writer.AddNote()
	w.append("new", "eu")
	w.rewrite(w.job("sort(note, value)"))
}

func concurrentAppend(w *world) {
	w.rewrite(meanwhile(w.job("sort(value)"), func() { w.append("", "eu", "asia") }))
}

func dropRegion(w *world) {
	w.writer.DropRegion("eu")
	w.want = slices.DeleteFunc(w.want, func(row Row) bool { return row.Region == "eu" })
}

// refusing tests that a change between the read and the commit makes the commit fail cleanly.
func refusing(change func(*world)) func(*world) {
	return func(w *world) {
		if _, err := w.try(meanwhile(w.job("sort(value)"), func() { change(w) })); !errors.Is(err, table.ErrConflict) {
			w.Fatalf("got %v, want a conflict", err)
		}
		w.checkRows()
		w.checkNoStrays()
		w.rewrite(w.job("sort(value)"))
	}
}

func interrupted(w *world) {
	before := w.stored()
	ctx, interrupt := context.WithCancel(w.Context())
	defer interrupt()
	if _, err := apply.Run(ctx, meanwhile(w.job("sort(value)"), interrupt)); !errors.Is(err, context.Canceled) {
		w.Fatalf("got %v, want an interruption", err)
	}
	if after := w.stored(); !slices.Equal(before, after) {
		w.Errorf("the files were %v and are %v", before, after)
	}
}

func budgeted(w *world) {
	var budget int64
	for partition := range table.Partitions(w.snapshot().Files) {
		budget = max(budget, partition[0].Size+partition[1].Size)
	}
	for run, want := range []int{1, 1, 1, 1, 0} {
		job := w.job("sort(value)")
		job.BudgetBytes = budget
		if result := w.rewrite(job); result.Parts != want || result.BytesRead > budget {
			w.Fatalf("run %d, with a budget for one partition: %+v", run, result)
		}
	}
}

func dryRun(w *world) {
	before, job := w.stored(), w.job("sort(value)")
	job.DryRun = true
	if result := w.rewrite(job); result.FilesRead != 8 || result.Rows != 120 || !slices.Equal(before, w.stored()) {
		w.Errorf("%+v, and the files are %v", result, w.stored())
	}
}

func record(w *world) {
	for _, want := range []string{"", `{"first": "é"}`, `{"second": true}`} {
		if want != "" { // in place, the second has nothing to rewrite
			job := w.job("sort(value)")
			job.Record = func(context.Context, table.Change) ([]byte, error) { return []byte(want), nil }
			w.rewrite(job)
		}
		if got, err := w.table().Record(w.Context()); string(got) != want || err != nil {
			w.Errorf("the record is %q (%v), want %q", got, err, want)
		}
	}
}

func copied(w *world) {
	w.deleteFirst()
	before := w.snapshot()
	job := only(w, JobFor(w, before, "sort(value)"), "shift", "y")
	job.To = storage.Join(w.base, "copy")
	_, err := apply.Run(w.Context(), job)
	Must(w, err)
	copied := w.snapshotOf(w.OpenCopy(w.store, job.To))
	w.checkRowsOf(copied)
	for _, file := range copied.Files {
		if shift := Read(w, copied.Schema, file)[0].Shift; job.Stamp().Marks(file.Location) != (shift == "y") {
			w.Errorf("shift %s has the file %s, by whose name a later run tells whether it is done", shift, file.Location)
		}
	}
	if after := w.snapshot(); after.Version != before.Version {
		w.Error("the source changed")
	}
	for _, job.To = range []string{job.To, storage.Join(before.Location, "within")} {
		if _, err := apply.Run(w.Context(), job); err == nil {
			w.Errorf("%s was taken as a destination", job.To)
		}
	}
}

func inParts(job apply.Job) apply.Job {
	job.CommitBytes = 1
	return job
}

func conflictInOnePart(w *world) {
	result, err := w.try(meanwhile(inParts(w.job("sort(value)")), w.deleteFirst))
	if !errors.Is(err, table.ErrConflict) || result.Commits != 3 {
		w.Fatalf("%d of 4 parts were committed: %v", result.Commits, err)
	}
	w.checkRows()
	w.checkNoStrays()
	if result := w.rewrite(inParts(w.job("sort(value)"))); result.Parts != 1 {
		w.Errorf("the next run rewrote %d parts", result.Parts)
	}
}

// contents tells files apart by their rows, since a format may put back copies under new names.
func (w *world) contents() (files []string) {
	snapshot := w.snapshot()
	for _, file := range snapshot.Files {
		files = append(files, fmt.Sprint(file.Size, Read(w, snapshot.Schema, file)))
	}
	return files
}

func undoes(w *world) {
	w.deleteFirst()
	first := w.contents()
	w.rewrite(inParts(w.job("sort(value)")))
	second := w.contents()
	w.rewrite(w.job("sort(id)"))
	w.append("", "eu")
	w.writer.Checkpoint()
	for _, old := range [][]string{second, first} {
		event, err := w.table().Undo(w.Context(), stated)
		Must(w, err)
		w.checkRows()
		appended := slices.DeleteFunc(w.contents(), func(file string) bool { return slices.Contains(old, file) })
		if len(appended) != 2 || event.FilesAdded != len(old) {
			w.Fatalf("after %+v, the files beside the old ones are %v", event, appended)
		}
	}
	if _, err := w.table().Undo(w.Context(), stated); !errors.Is(err, table.ErrNothingToUndo) {
		w.Errorf("a third undo gave %v", err)
	}
}

func undoAfterDelete(w *world) {
	w.rewrite(w.job("sort(value)"))
	w.deleteFirst()
	if _, err := w.table().Undo(w.Context(), stated); !errors.Is(err, table.ErrConflict) {
		w.Errorf("got %v, want a conflict", err)
	}
	w.checkRows()
}

func history(w *world) {
	result := w.rewrite(w.job("sort(value)"))
	events, err := w.table().History(w.Context())
	Must(w, err)
	appended, ours := events[len(events)-2], events[len(events)-1]
	if appended.Ours || appended.Rewrite || appended.FilesAdded != 4 || appended.BytesAdded == 0 || ours.Time.Before(appended.Time) {
		w.Errorf("the append shows as %+v", appended)
	}
	if !ours.Ours || !ours.Rewrite || ours.BytesAdded != result.BytesWritten || ours.BytesRemoved != result.BytesRead {
		w.Errorf("%+v shows as %+v", result, ours)
	}
}

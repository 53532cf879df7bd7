// Package tabletest is the one suite that every table format passes, on disk and on an object store.
package tabletest

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/parquet-go/parquet-go"

	"floorplan/internal/apply"
	"floorplan/internal/layout"
	"floorplan/internal/plan"
	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/storage/cloud"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// Row is a row of the suite's table, which has the columns id, value, region and shift, and is
// partitioned by the last two. Writer.AddNote adds a fifth, in which "" stands for NULL.
type Row struct {
	ID, Value           int64
	Region, Shift, Note string
}

// Format is what the suite needs of a format.
type Format struct {
	// InPlace says that the format has commits. Without them, each rewrite goes to a new root.
	InPlace bool
	// New makes an empty table below root or, without InPlace, takes up one that is there.
	New func(t *testing.T, store storage.Store, root string) Writer
	// OpenCopy opens what a rewrite to a new folder made.
	OpenCopy func(store storage.Store, root string) table.Table
}

// Writer is another program that writes to the table. Each call is one commit.
type Writer interface {
	// Open gives floorplan's view of the table, through a store that may fail.
	Open(store storage.Store) table.Table
	// Append adds one file to each partition that the rows fall in.
	Append(rows []Row)
	// Delete deletes a row, without rewriting its file if the format can.
	Delete(row Row)
	DropRegion(region string)
	AddNote()
	// Checkpoint folds the table's log, where there is one.
	Checkpoint()
}

// Root makes a location for one test: a temporary folder, or else a new one below $FLOORPLAN_TEST_STORE.
func Root(t *testing.T) string {
	if bucket := os.Getenv("FLOORPLAN_TEST_STORE"); bucket != "" {
		return storage.Join(bucket, table.NewRunID())
	}
	return t.TempDir()
}

// Must ends the test at an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ByPartition groups rows by their region and shift.
func ByPartition(rows []Row) map[[2]string][]Row {
	groups := map[[2]string][]Row{}
	for _, row := range rows {
		key := [2]string{row.Region, row.Shift}
		groups[key] = append(groups[key], row)
	}
	return groups
}

// Parquet encodes rows without their partition columns. With notes, the columns also come in another order.
func Parquet(t testing.TB, rows []Row) []byte {
	type plain struct {
		ID    int64 `parquet:"id"`
		Value int64 `parquet:"value"`
	}
	type noted struct {
		Note  string `parquet:"note,optional"`
		Value int64  `parquet:"value"`
		ID    int64  `parquet:"id"`
	}
	var plains []plain
	var noteds []noted
	for _, row := range rows {
		plains, noteds = append(plains, plain{row.ID, row.Value}), append(noteds, noted{row.Note, row.Value, row.ID})
	}
	var file bytes.Buffer
	if slices.ContainsFunc(rows, func(row Row) bool { return row.Note != "" }) {
		Must(t, parquet.Write(&file, noteds))
	} else {
		Must(t, parquet.Write(&file, plains))
	}
	return file.Bytes()
}

// Read gives a file's live rows, in order.
func Read(t testing.TB, columns schema.Schema, source table.File) []Row {
	t.Helper()
	file, err := pq.Open(t.Context(), source, columns)
	Must(t, err)
	defer file.Close()
	deleted := roaring64.New()
	if source.Deleted != nil {
		deleted, err = source.Deleted(t.Context())
		Must(t, err)
	}
	var rows []Row
	for group := range file.Groups() {
		cells := map[string]*value.Vector{}
		for i, column := range columns {
			vector, err := file.Vector(group, i)
			Must(t, err)
			cells[column.Name()] = &vector
		}
		for i := range file.GroupRows(group) {
			row := Row{ID: cells["id"].At(i).Int(), Value: cells["value"].At(i).Int(), Region: cells["region"].At(i).Bytes, Shift: cells["shift"].At(i).Bytes}
			if notes := cells["note"]; notes != nil && !notes.IsNull(i) {
				row.Note = notes.At(i).Bytes
			}
			if !deleted.Contains(uint64(file.FirstRow(group)) + uint64(i)) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// JobFor is a rewrite of a snapshot into several small files.
func JobFor(t testing.TB, snapshot *table.Snapshot, spec string) apply.Job {
	parsed, err := layout.Parse(spec)
	Must(t, err)
	return apply.Job{
		Snapshot: snapshot, CommitOptions: stated, Store: cloud.New(),
		Plan: plan.TableFor(snapshot, layout.Layout{Spec: parsed}, layout.Sizes{GroupRows: 10, FileRows: 20}),
	}
}

var stated = table.CommitOptions{SafeWriters: true}

// world is a table, and the rows that it must hold.
type world struct {
	*testing.T
	Format
	store      storage.Store
	base, root string
	writer     Writer
	want       []Row
	nextID     int64
}

// newWorld makes a table with two files, of 15 rows, in each partition of the regions.
func newWorld(t *testing.T, format Format, regions ...string) *world {
	w := &world{T: t, Format: format, store: cloud.New(), base: Root(t)}
	w.root = storage.Join(w.base, "table")
	w.writer = format.New(t, w.store, w.root)
	w.append("", regions...)
	w.append("", regions...)
	return w
}

func (w *world) append(note string, regions ...string) {
	var rows []Row
	for _, region := range regions {
		for i := range 30 {
			w.nextID++
			rows = append(rows, Row{w.nextID, w.nextID * 7919 % 1000, region, []string{"x", "y"}[i%2], note})
		}
	}
	w.writer.Append(rows)
	w.want = append(w.want, rows...)
}

// deleteFirst deletes a row that the table has had from the start.
func (w *world) deleteFirst() {
	w.writer.Delete(w.want[0])
	w.want = w.want[1:]
}

func (w *world) table() table.Table { return w.writer.Open(w.store) }

func (w *world) snapshotOf(t table.Table) *table.Snapshot {
	w.Helper()
	snapshot, err := t.Snapshot(w.Context())
	Must(w, err)
	return snapshot
}

func (w *world) snapshot() *table.Snapshot { return w.snapshotOf(w.table()) }

func (w *world) job(spec string) apply.Job { return w.aim(JobFor(w, w.snapshot(), spec)) }

func (w *world) aim(job apply.Job) apply.Job {
	if !w.InPlace {
		job.To = storage.Join(w.base, table.NewRunID())
	}
	return job
}

// meanwhile makes something happen once, when a job has staged files and is about to commit them.
func meanwhile(job apply.Job, happen func()) apply.Job {
	job.Record = func(context.Context, table.Change) ([]byte, error) {
		happen()
		happen = func() {}
		return nil, nil
	}
	return job
}

// try runs a job and, if it made a new table, moves on to that.
func (w *world) try(job apply.Job) (apply.Result, error) {
	result, err := apply.Run(w.Context(), job)
	if err == nil && !w.InPlace && !job.DryRun {
		w.root = job.To
		w.writer = w.New(w.T, w.store, w.root)
	}
	return result, err
}

func (w *world) rewrite(job apply.Job) apply.Result {
	w.Helper()
	result, err := w.try(job)
	Must(w, err)
	w.checkRows()
	return result
}

func (w *world) checkRows() {
	w.Helper()
	w.checkRowsOf(w.snapshot())
}

func (w *world) checkRowsOf(snapshot *table.Snapshot) {
	w.Helper()
	var got []Row
	for _, file := range snapshot.Files {
		got = append(got, Read(w, snapshot.Schema, file)...)
	}
	slices.SortFunc(got, func(a, b Row) int { return cmp.Compare(a.ID, b.ID) })
	if !slices.Equal(got, w.want) {
		w.Fatalf("the table holds %d rows and should hold %d:\n got %v\nwant %v", len(got), len(w.want), got, w.want)
	}
}

// stored lists every file of the test: those of the table, of its copies and of staging.
func (w *world) stored() []string {
	objects, err := w.store.List(w.Context(), w.base)
	Must(w, err)
	locations := make([]string, len(objects))
	for i, object := range objects {
		locations[i] = object.Location
	}
	return locations
}

// checkNoStrays looks for staged files that no version of the table has held.
func (w *world) checkNoStrays() {
	w.Helper()
	live := locationsOf(w.snapshot())
	for _, location := range w.stored() {
		if table.RunOf(location) != "" && !slices.Contains(live, location) {
			w.Errorf("%s was left behind", location)
		}
	}
}

func locationsOf(snapshot *table.Snapshot) []string {
	locations := make([]string, len(snapshot.Files))
	for i, file := range snapshot.Files {
		locations[i] = file.Location
	}
	return locations
}

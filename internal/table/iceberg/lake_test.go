package iceberg

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	ice "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	sqlcatalog "github.com/apache/iceberg-go/catalog/sql"
	iceio "github.com/apache/iceberg-go/io"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"
	"github.com/parquet-go/parquet-go"

	"floorplan/internal/apply"
	"floorplan/internal/storage"
	"floorplan/internal/storage/cloud"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/table/tabletest"
)

var must = tabletest.Must

func TestSuite(t *testing.T) {
	t.Parallel()
	tabletest.Run(t, tabletest.Format{
		InPlace: true,
		New: func(t *testing.T, store storage.Store, root string) tabletest.Writer {
			return lakeAt(t, store, root, nil)
		},
		OpenCopy: func(store storage.Store, root string) table.Table { return folder.Open(store, root) },
	})
}

// lake is another writer of the suite's table, through iceberg-go. Its data files are as those
// imported from Hive: they have no field ids and no partition columns.
type lake struct {
	*testing.T
	store   storage.Store
	uri     string
	catalog *sqlcatalog.Catalog
	// want is the ids of the rows that it has appended and not deleted, in order.
	want []int64
}

var events = icetable.Identifier{"db", "events"}

const (
	idField, regionField, shiftField = 1, 3, 4
	regionPartition, shiftPartition  = 1000, 1001
)

func lakeAt(t *testing.T, store storage.Store, root string, properties ice.Properties) *lake {
	file := filepath.Join(t.TempDir(), "catalog.db")
	db, err := sql.Open("sqlite", "file:"+file+"?_pragma=synchronous(off)")
	must(t, err)
	t.Cleanup(func() { db.Close() })
	l := &lake{T: t, store: store, uri: "sqlite:///" + file}
	l.catalog, err = sqlcatalog.NewCatalog("lake", db, sqlcatalog.SQLite, storeProperties())
	must(t, err)
	must(t, l.catalog.CreateNamespace(t.Context(), events[:1], nil))
	columns := ice.NewSchema(0,
		ice.NestedField{ID: idField, Name: "id", Type: ice.PrimitiveTypes.Int64},
		ice.NestedField{ID: 2, Name: "value", Type: ice.PrimitiveTypes.Int64},
		ice.NestedField{ID: regionField, Name: "region", Type: ice.PrimitiveTypes.String},
		ice.NestedField{ID: shiftField, Name: "shift", Type: ice.PrimitiveTypes.String})
	spec := ice.NewPartitionSpec(
		ice.PartitionField{SourceIDs: []int{regionField}, FieldID: regionPartition, Name: "region", Transform: ice.IdentityTransform{}},
		ice.PartitionField{SourceIDs: []int{shiftField}, FieldID: shiftPartition, Name: "shift", Transform: ice.IdentityTransform{}})
	_, err = l.catalog.CreateTable(t.Context(), events, columns,
		catalog.WithLocation(root), catalog.WithPartitionSpec(&spec), catalog.WithProperties(properties))
	must(t, err)
	return l
}

// newLake makes a table with rows 1 to 40, in two files of each of two partitions.
func newLake(t *testing.T, properties ice.Properties) *lake {
	l := lakeAt(t, cloud.New(), tabletest.Root(t), properties)
	l.appendIDs(1, 20)
	l.appendIDs(21, 40)
	return l
}

func rowOf(id int64) tabletest.Row {
	return tabletest.Row{ID: id, Value: id * 7919 % 1000, Region: "eu", Shift: []string{"x", "y"}[id%2]}
}

func (l *lake) appendIDs(first, last int64) {
	var rows []tabletest.Row
	for id := first; id <= last; id++ {
		rows = append(rows, rowOf(id))
	}
	l.Append(rows)
}

func (l *lake) Open(store storage.Store) table.Table {
	opened := l.open()
	opened.store = func(*icetable.Table) storage.Store { return store }
	return opened
}

func (l *lake) open() *Table { return inCatalog(l.catalog, events) }

func (l *lake) load() *icetable.Table {
	loaded, err := l.catalog.LoadTable(l.Context(), events)
	must(l, err)
	return loaded
}

func (l *lake) snapshot() *table.Snapshot {
	snapshot, err := l.open().Snapshot(l.Context())
	must(l, err)
	return snapshot
}

func (l *lake) commit(change func(*icetable.Transaction) error) {
	l.Helper()
	tx := l.load().NewTransaction()
	must(l, change(tx))
	_, err := tx.Commit(l.Context())
	must(l, err)
}

// put stores a file in a row's partition, and starts its description.
func (l *lake) put(content ice.ManifestEntryContent, like tabletest.Row, rows int, data []byte) *ice.DataFileBuilder {
	loaded := l.load()
	location := storage.Join(loaded.Location(), "data", table.NewRunID()+".parquet")
	must(l, l.store.Put(l.Context(), location, data))
	tuple := map[int]any{regionPartition: like.Region, shiftPartition: like.Shift}
	file, err := ice.NewDataFileBuilder(*loaded.Metadata().PartitionSpecByID(0), content, location, ice.ParquetFile, tuple, nil, nil, int64(rows), int64(len(data)))
	must(l, err)
	return file
}

func (l *lake) Append(rows []tabletest.Row) {
	var files []ice.DataFile
	for _, group := range tabletest.ByPartition(rows) {
		files = append(files, l.put(ice.EntryContentData, group[0], len(group), tabletest.Parquet(l, group)).Build())
	}
	l.commit(func(tx *icetable.Transaction) error { return tx.AddDataFiles(l.Context(), files, nil) })
	for _, row := range rows {
		l.want = append(l.want, row.ID)
	}
	slices.Sort(l.want)
}

func encoded[T any](t testing.TB, rows ...T) []byte {
	var file bytes.Buffer
	must(t, parquet.Write(&file, rows))
	return file.Bytes()
}

func (l *lake) positionOf(id int64) positionDelete {
	snapshot := l.snapshot()
	for _, file := range snapshot.Files {
		file.Deleted = nil
		if at := slices.IndexFunc(tabletest.Read(l, snapshot.Schema, file), func(row tabletest.Row) bool { return row.ID == id }); at >= 0 {
			return positionDelete{file.Location, int64(at)}
		}
	}
	l.Fatalf("no file has row %d", id)
	return positionDelete{}
}

func (l *lake) commitDeletes(file ice.DataFile, ids ...int64) {
	l.commit(func(tx *icetable.Transaction) error { return tx.NewRowDelta(nil).AddDeletes(file).Commit(l.Context()) })
	l.want = slices.DeleteFunc(l.want, func(id int64) bool { return slices.Contains(ids, id) })
}

func (l *lake) Delete(row tabletest.Row) { l.deleteByPosition(row) }

// deleteByPosition deletes rows of one partition in one delete file.
func (l *lake) deleteByPosition(rows ...tabletest.Row) {
	var positions []positionDelete
	var ids []int64
	for _, row := range rows {
		positions, ids = append(positions, l.positionOf(row.ID)), append(ids, row.ID)
	}
	l.commitDeletes(l.put(ice.EntryContentPosDeletes, rows[0], len(rows), encoded(l, positions...)).Build(), ids...)
}

func (l *lake) deleteByEquality(rows ...tabletest.Row) {
	type key struct {
		ID int64 `parquet:"id,id(1)"`
	}
	var keys []key
	var ids []int64
	for _, row := range rows {
		keys, ids = append(keys, key{row.ID}), append(ids, row.ID)
	}
	l.commitDeletes(l.put(ice.EntryContentEqDeletes, rows[0], len(rows), encoded(l, keys...)).EqualityFieldIDs([]int{idField}).Build(), ids...)
}

func (l *lake) deleteByVector(row tabletest.Row) {
	loaded, at := l.load(), l.positionOf(row.ID)
	files, err := loaded.FS(l.Context())
	must(l, err)
	writer := dv.NewDVWriter(files.(iceio.WriteFileIO), func(id int32) *ice.PartitionSpec { return loaded.Metadata().PartitionSpecByID(int(id)) })
	must(l, writer.AddPosition(at.File, at.Position, 0, map[int]any{regionPartition: row.Region, shiftPartition: row.Shift}))
	written, err := writer.Flush(l.Context(), storage.Join(loaded.Location(), "data", table.NewRunID()+".puffin"))
	must(l, err)
	l.commitDeletes(written[0], row.ID)
}

func (l *lake) DropRegion(region string) {
	now, err := l.open().read(l.Context())
	must(l, err)
	var dropped []ice.DataFile
	for _, task := range now.files {
		if task.File.Partition()[regionPartition] == region {
			dropped = append(dropped, task.File)
		}
	}
	l.commit(func(tx *icetable.Transaction) error {
		return tx.ReplaceDataFilesWithDataFiles(l.Context(), dropped, nil, nil)
	})
}

func (l *lake) alter(change func(*icetable.UpdateSchema) *icetable.UpdateSchema) {
	l.commit(func(tx *icetable.Transaction) error { return change(tx.UpdateSchema(true, false)).Commit() })
}

func (l *lake) AddNote() {
	l.alter(func(u *icetable.UpdateSchema) *icetable.UpdateSchema {
		return u.AddColumn([]string{"note"}, ice.PrimitiveTypes.String, "", false, nil)
	})
}

func (l *lake) Checkpoint() {
	l.commit(func(tx *icetable.Transaction) error {
		_, err := tx.RewriteManifests(l.Context())
		return err
	})
}

func (l *lake) job(spec string) apply.Job { return tabletest.JobFor(l, l.snapshot(), spec) }

func (l *lake) rewrite(job apply.Job) {
	l.Helper()
	_, err := apply.Run(l.Context(), job)
	must(l, err)
	l.checkRows()
}

func (l *lake) undo() {
	l.Helper()
	_, err := l.open().Undo(l.Context(), table.CommitOptions{})
	must(l, err)
	l.checkRows()
}

// checkRows reads the table both with iceberg-go's own scan and as floorplan does.
func (l *lake) checkRows() {
	l.Helper()
	var theirs, ours []int64
	_, batches, err := l.load().Scan(icetable.WithSelectedFields("id")).ToArrowRecords(l.Context())
	must(l, err)
	for batch, err := range batches {
		must(l, err)
		theirs = append(theirs, batch.Column(0).(*array.Int64).Int64Values()...)
	}
	snapshot := l.snapshot()
	for _, file := range snapshot.Files {
		for _, row := range tabletest.Read(l, snapshot.Schema, file) {
			ours = append(ours, row.ID)
		}
	}
	slices.Sort(theirs)
	slices.Sort(ours)
	if !slices.Equal(theirs, l.want) || !slices.Equal(ours, l.want) {
		l.Fatalf("iceberg-go reads %v\nfloorplan reads  %v\nwant             %v", theirs, ours, l.want)
	}
}

func (l *lake) expectSummary(key, want string) {
	l.Helper()
	if summary := summaryOf(*l.load().CurrentSnapshot()); summary[key] != want {
		said, _ := json.Marshal(summary)
		l.Errorf("%s should be %s in %s", key, want, said)
	}
}

func expectError(t testing.TB, err error, words string) {
	t.Helper()
	if !strings.Contains(fmt.Sprint(err), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

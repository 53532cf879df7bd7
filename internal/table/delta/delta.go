// Package delta reads a Delta table's log, and commits rewrites to it, as PROTOCOL.md in delta-io/delta has it.
package delta

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
	"floorplan/internal/value"
)

// Table implements table.Table.
type Table struct {
	store storage.Store
	root  string
}

// Open names a table by the location of its folder.
func Open(store storage.Store, root string) *Table { return &Table{store, root} }

// Exists reports whether a folder holds a Delta table.
func Exists(ctx context.Context, store storage.Store, root string) (bool, error) {
	log := storage.Join(root, logFolder)
	if !storage.Remote(root) {
		info, err := os.Stat(log)
		return err == nil && info.IsDir(), nil
	}
	objects, err := store.List(ctx, log)
	return len(objects) > 0, err
}

// Record implements table.Table.
func (t *Table) Record(ctx context.Context) ([]byte, error) {
	return table.ReadRecord(ctx, t.store, t.root)
}

// view is a state as the rest of floorplan sees it.
type view struct {
	*table.Snapshot
	*state
	partitions []int
	// adds holds each file's action, by its location.
	adds map[string]*fileAction
}

// Snapshot implements table.Table.
func (t *Table) Snapshot(ctx context.Context) (*table.Snapshot, error) {
	s, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	columns, partitions, err := s.columns()
	if err != nil {
		return nil, err
	}
	_, name := storage.Split(t.root)
	v := &view{state: s, partitions: partitions, adds: map[string]*fileAction{}, Snapshot: &table.Snapshot{
		Format: table.Delta, Name: name, Identity: s.metadata.ID, Version: strconv.FormatInt(s.version, 10), Location: t.root,
		Schema: columns, Statistics: s.metadata.statistics(columns),
	}}
	v.Native = v.native()
	for key, add := range s.files {
		if v.adds[key.location] != nil {
			return nil, fmt.Errorf("the Delta log is damaged: it holds %s twice, with different deletion vectors", add.Path)
		}
		file, err := t.fileOf(v, key.location, add)
		if err != nil {
			return nil, fmt.Errorf("the Delta log's entry for %s: %w", add.Path, err)
		}
		v.adds[key.location], v.Files = add, append(v.Files, file)
	}
	slices.SortFunc(v.Files, func(a, b table.File) int {
		return cmp.Or(strings.Compare(a.Partition, b.Partition), strings.Compare(a.Location, b.Location))
	})
	v.Begin = func(ctx context.Context, intent table.Intent) (table.Replacement, error) {
		return t.begin(ctx, v, intent)
	}
	return v.Snapshot, nil
}

func (t *Table) fileOf(v *view, location string, add *fileAction) (table.File, error) {
	stats := parseStats(add.Stats)
	file := table.File{
		Location: location, Size: add.Size, Modified: time.UnixMilli(add.ModificationTime), Rows: stats.rows(),
		Partition: v.partitionOf(add), Open: table.Opener(t.store, location),
		Constants: map[int]value.Value{}, Bounds: make([]value.Bounds, len(v.Schema)),
	}
	for i, column := range v.Schema {
		file.Bounds[i] = stats.bounds(column, v.Statistics[i])
	}
	for _, i := range v.partitions {
		constant, err := parsePartition(v.Schema[i].Type, add.partitionText(v.Schema[i]))
		if err != nil {
			return file, err
		}
		file.Constants[i], file.Bounds[i] = constant, value.BoundsOf(constant)
	}
	if add.Vector != nil {
		file.DeadRows = add.Vector.Cardinality
		file.Deleted = func(ctx context.Context) (*roaring64.Bitmap, error) {
			rows, err := t.deletedRows(ctx, add.Vector)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", location, err)
			}
			return rows, nil
		}
	}
	return file, nil
}

// partitionText is empty for NULL, as the protocol has it.
func (f *fileAction) partitionText(column schema.Column) string {
	text, exact := f.PartitionValues[column.Stored[0]]
	for key, other := range f.PartitionValues {
		if !exact && strings.EqualFold(key, column.Stored[0]) {
			text = other
		}
	}
	if text == nil {
		return ""
	}
	return *text
}

func parsePartition(t value.Type, text string) (value.Value, error) {
	switch {
	case text == "", text == folder.NullText && t.Kind != value.String:
		return value.Null, nil
	case t.Kind == value.Binary:
		return value.OfString(text), nil
	}
	return t.Parse(text)
}

// partitionOf spells NULL as nothing, and not with Hive's word for it, which a string may hold.
func (v *view) partitionOf(add *fileAction) string {
	segments := make([]string, len(v.partitions))
	for n, i := range v.partitions {
		segments[n] = folder.Segment(v.Schema[i].Name(), add.partitionText(v.Schema[i]))
	}
	return strings.Join(segments, "/")
}

// Package folder is a plain Parquet table: a file, a folder or a glob. With no log to commit to, it
// is never changed in place. The package also makes the new folder that any format's rewrite may go to.
package folder

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// footersAtOnce hides an object store's latency.
const footersAtOnce = 32

// Table implements table.Table.
type Table struct {
	store    storage.Store
	location string
}

// Open names a table by the location of a file, a folder or a glob.
func Open(store storage.Store, location string) *Table { return &Table{store, location} }

// Snapshot implements table.Table. It reads every footer, since any file may bring a new column.
func (t *Table) Snapshot(ctx context.Context) (*table.Snapshot, error) {
	found, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := &table.Snapshot{
		Format: table.Parquet, Name: found.name, Identity: t.location, Version: versionOf(found.files), Location: found.root,
	}
	for _, object := range found.files {
		snapshot.Files = append(snapshot.Files, t.fileOf(found.root, object))
	}
	slices.SortStableFunc(snapshot.Files, func(a, b table.File) int { return strings.Compare(a.Partition, b.Partition) })
	if snapshot.Schema, err = schemaOf(ctx, snapshot.Files); err != nil {
		return nil, err
	}
	addPartitionColumns(snapshot)
	snapshot.Begin = func(ctx context.Context, intent table.Intent) (table.Replacement, error) {
		return t.begin(ctx, found, snapshot, intent)
	}
	return snapshot, nil
}

// fileOf keeps each subfolder as a partition, key=value or not: readers' globs depend on it.
func (t *Table) fileOf(root string, object storage.Object) table.File {
	path, _ := storage.Below(root, object.Location)
	folder, _ := storage.Split(path)
	return table.File{
		Location: object.Location, Size: object.Size, Modified: object.Modified, Rows: -1,
		Partition: folder, Open: table.Opener(t.store, object.Location),
	}
}

func versionOf(files []storage.Object) string {
	hash := xxh3.New()
	for _, file := range files {
		fmt.Fprintln(hash, file.Location, file.Size, file.Modified.UnixNano())
	}
	return strconv.FormatUint(hash.Sum64(), 16)
}

// schemaOf unites the files' schemas, in the files' order.
func schemaOf(ctx context.Context, files []table.File) (schema.Schema, error) {
	type variant struct {
		first  int
		schema schema.Schema
	}
	var mu sync.Mutex
	var variants []variant
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(footersAtOnce)
	for i, source := range files {
		readers.Go(func() error {
			own, err := ownSchema(ctx, source)
			mu.Lock()
			defer mu.Unlock()
			if at := slices.IndexFunc(variants, func(v variant) bool { return slices.EqualFunc(v.schema, own, sameColumn) }); at >= 0 {
				variants[at].first = min(variants[at].first, i)
			} else {
				variants = append(variants, variant{i, own})
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(variants, func(a, b variant) int { return a.first - b.first })
	var united schema.Schema
	for _, v := range variants {
		var err error
		if united, err = pq.Unite(united, v.schema); err != nil {
			return nil, fmt.Errorf("%s: %w", files[v.first].Location, err)
		}
	}
	return united, nil
}

func ownSchema(ctx context.Context, source table.File) (schema.Schema, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return pq.SchemaOf(ctx, source)
}

func sameColumn(a, b schema.Column) bool {
	return a.Type == b.Type && a.Repeated == b.Repeated && slices.Equal(a.Path, b.Path)
}

// History implements table.Table. A folder remembers no writes.
func (*Table) History(context.Context) ([]table.Event, error) { return nil, nil }

// Record implements table.Table.
func (t *Table) Record(ctx context.Context) ([]byte, error) {
	root, _ := splitGlob(t.location)
	return table.ReadRecord(ctx, t.store, root)
}

// Undo implements table.Table.
func (*Table) Undo(context.Context, table.CommitOptions) (table.Event, error) {
	return table.Event{}, errors.New("plain Parquet is never changed in place, so there is nothing to undo: go back to the old folder")
}

package iceberg

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"

	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// deleteReader turns all three kinds of delete into positions. A delete file may apply to many
// data files, so each is read once.
type deleteReader struct {
	store     storage.Store
	state     *state
	positions cache[map[string]*roaring64.Bitmap]
	keys      cache[map[string]struct{}]
}

// cache keeps what was read of each file. A failure is not kept.
type cache[V any] struct{ slots sync.Map }

func (c *cache[V]) get(path string, read func() (V, error)) (V, error) {
	type slot struct {
		sync.Mutex
		filled bool
		value  V
	}
	stored, _ := c.slots.LoadOrStore(path, new(slot))
	s := stored.(*slot)
	s.Lock()
	defer s.Unlock()
	var err error
	if !s.filled {
		s.value, err = read()
		s.filled = err == nil
	}
	return s.value, err
}

// deadRows guesses at each file's deleted rows without reading any. A delete file's are shared
// among the data files that it applies to, by their size.
func (files liveFiles) deadRows() map[string]int64 {
	reach := map[string]float64{}
	for _, task := range files {
		for _, file := range slices.Concat(task.DeleteFiles, task.EqualityDeleteFiles) {
			reach[file.FilePath()] += float64(task.File.Count())
		}
	}
	dead := map[string]int64{}
	for location, task := range files {
		var rows float64
		for _, file := range deletesOf(task) {
			share := 1.0 // a deletion vector is for one file
			if all := reach[file.FilePath()]; all > 0 {
				share = float64(task.File.Count()) / all
			}
			rows += share * float64(file.Count())
		}
		// An upsert writes an equality delete for each row, whether or not an older one exists.
		dead[location] = min(int64(math.Ceil(rows)), task.File.Count())
	}
	return dead
}

// loader makes a File.Deleted.
func (r *deleteReader) loader(task icetable.FileScanTask) func(context.Context) (*roaring64.Bitmap, error) {
	if len(deletesOf(task)) == 0 {
		return nil
	}
	return func(ctx context.Context) (*roaring64.Bitmap, error) {
		deleted := roaring64.New()
		for _, add := range []func(context.Context, icetable.FileScanTask, *roaring64.Bitmap) error{r.addPositions, r.addVectors, r.addMatches} {
			if err := add(ctx, task, deleted); err != nil {
				return nil, fmt.Errorf("reading the deletes of %s: %w", task.File.FilePath(), err)
			}
		}
		if !deleted.IsEmpty() && deleted.Maximum() >= uint64(task.File.Count()) {
			return nil, fmt.Errorf("a delete names row %d of %s, which has %d: the table is damaged", deleted.Maximum(), task.File.FilePath(), task.File.Count())
		}
		return deleted, nil
	}
}

func (r *deleteReader) addPositions(ctx context.Context, task icetable.FileScanTask, deleted *roaring64.Bitmap) error {
	for _, file := range task.DeleteFiles {
		byFile, err := r.positions.get(file.FilePath(), func() (map[string]*roaring64.Bitmap, error) { return r.readPositions(ctx, file) })
		if err != nil {
			return err
		}
		if positions := byFile[task.File.FilePath()]; positions != nil {
			deleted.Or(positions)
		}
	}
	return nil
}

func (r *deleteReader) readPositions(ctx context.Context, file ice.DataFile) (map[string]*roaring64.Bitmap, error) {
	byFile := map[string]*roaring64.Bitmap{}
	err := r.eachRow(ctx, file, leaves(ice.PositionalDeleteSchema, nil), func(columns []value.Vector, row int, _ int64) {
		path := columns[0].EntryBytes(columns[0].EntryOf(row))
		if byFile[string(path)] == nil {
			byFile[string(path)] = roaring64.New()
		}
		byFile[string(path)].Add(uint64(columns[1].At(row).Int()))
	})
	return byFile, err
}

func (r *deleteReader) addVectors(ctx context.Context, task icetable.FileScanTask, deleted *roaring64.Bitmap) error {
	for _, file := range task.DeletionVectorFiles {
		files, err := r.state.FS(ctx)
		if err != nil {
			return err
		}
		vector, err := dv.ReadDV(files, file)
		if err != nil {
			return err
		}
		for position := range vector.Positions() {
			deleted.Add(position)
		}
	}
	return nil
}

// addMatches applies equality deletes, reading the data file once for each set of key columns.
func (r *deleteReader) addMatches(ctx context.Context, task icetable.FileScanTask, deleted *roaring64.Bitmap) error {
	byColumns := map[string][]ice.DataFile{}
	for _, file := range task.EqualityDeleteFiles {
		ids := fmt.Sprint(file.EqualityFieldIDs())
		byColumns[ids] = append(byColumns[ids], file)
	}
	for _, files := range byColumns {
		columns, err := r.keyColumns(files[0].EqualityFieldIDs())
		if err != nil {
			return err
		}
		sets := make([]map[string]struct{}, len(files))
		for i, file := range files {
			if sets[i], err = r.keys.get(file.FilePath(), func() (map[string]struct{}, error) { return r.readKeys(ctx, file, columns) }); err != nil {
				return err
			}
		}
		sets, key := forLookups(sets, task.File.Count()), []byte(nil)
		err = r.eachRow(ctx, task.File, columns, func(vectors []value.Vector, row int, position int64) {
			key = appendKey(key[:0], vectors, row)
			for _, keys := range sets {
				if _, match := keys[string(key)]; match {
					deleted.Add(uint64(position))
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// forLookups unites the sets that are quicker to copy than to look so many rows up in.
func forLookups(sets []map[string]struct{}, rows int64) []map[string]struct{} {
	united := []map[string]struct{}{{}}
	for _, set := range sets {
		if int64(len(set)) > rows {
			united = append(united, set)
		} else {
			maps.Copy(united[0], set)
		}
	}
	return united
}

// keyColumns describes the fields that a delete compares, which may since have been dropped.
func (r *deleteReader) keyColumns(ids []int) (schema.Schema, error) {
	var columns schema.Schema
	for _, id := range ids {
		column := schema.Column{Path: schema.Path{"field " + strconv.Itoa(id)}, Type: typeOf(r.state.types[id]), FieldID: id}
		if i := indexOf(r.state.columns, id); i >= 0 {
			column = r.state.columns[i]
		}
		if !column.Orderable() {
			return nil, fmt.Errorf("an equality delete on %s is %w", column.Path, table.ErrUnsupported)
		}
		columns = append(columns, column)
	}
	return columns, nil
}

func (r *deleteReader) readKeys(ctx context.Context, file ice.DataFile, columns schema.Schema) (map[string]struct{}, error) {
	keys := map[string]struct{}{}
	err := r.eachRow(ctx, file, columns, func(vectors []value.Vector, row int, _ int64) {
		keys[string(appendKey(nil, vectors, row))] = struct{}{}
	})
	return keys, err
}

// appendKey writes a row so that two keys are equal just when every value is, NULL being equal to NULL.
func appendKey(key []byte, vectors []value.Vector, row int) []byte {
	for i := range vectors {
		v := vectors[i].At(row)
		key = binary.AppendUvarint(binary.LittleEndian.AppendUint64(key, v.Word), uint64(len(v.Bytes)))
		key = append(key, v.Bytes...)
	}
	return key
}

// eachRow visits a file's rows, giving each one's index in the vectors and its position in the file.
func (r *deleteReader) eachRow(ctx context.Context, file ice.DataFile, columns schema.Schema, visit func(vectors []value.Vector, row int, position int64)) error {
	location, err := storage.Locate(file.FilePath())
	if err != nil {
		return err
	}
	source := table.File{
		Location: location, Size: file.FileSizeBytes(), Open: table.Opener(r.store, location), Constants: r.state.constantsOf(file, columns),
	}
	opened, err := pq.Open(ctx, source, columns)
	if err != nil {
		return err
	}
	defer opened.Close()
	vectors := make([]value.Vector, len(columns))
	for group := range opened.Groups() {
		for i := range columns {
			if vectors[i], err = opened.Vector(group, i); err != nil {
				return err
			}
		}
		for row := range opened.GroupRows(group) {
			visit(vectors, row, opened.FirstRow(group)+int64(row))
		}
	}
	return ctx.Err()
}

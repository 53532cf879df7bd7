package iceberg

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

// state is a table as it was loaded once, with its live files.
type state struct {
	*icetable.Table
	columns schema.Schema
	// types holds every field that the table has ever had, by id, as it last was.
	types map[int]ice.Type
	specs map[int32]ice.PartitionSpec
	files liveFiles
}

// liveFiles holds a snapshot's data files, each with the deletes that apply to it, by storage location.
type liveFiles map[string]icetable.FileScanTask

func (t *Table) read(ctx context.Context) (*state, error) {
	loaded, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	s := describe(loaded)
	s.files, err = s.plan(ctx)
	return s, err
}

func describe(loaded *icetable.Table) *state {
	s := &state{
		Table: loaded, columns: leaves(loaded.Schema(), loaded.NameMapping()),
		types: map[int]ice.Type{}, specs: map[int32]ice.PartitionSpec{},
	}
	for _, each := range append(slices.Clip(loaded.Metadata().Schemas()), loaded.Schema()) {
		for _, column := range leaves(each, nil) {
			s.types[column.FieldID], _ = each.FindTypeByID(column.FieldID)
		}
	}
	for _, spec := range loaded.Metadata().PartitionSpecs() {
		s.specs[int32(spec.ID())] = spec
	}
	return s
}

func (s *state) plan(ctx context.Context, options ...icetable.ScanOption) (liveFiles, error) {
	tasks, err := s.Scan(options...).PlanFiles(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the table's manifests: %w", err)
	}
	files := make(liveFiles, len(tasks))
	for _, task := range tasks {
		if task.Start > 0 {
			continue // a large file comes as several tasks
		}
		location, err := storage.Locate(task.File.FilePath())
		if err != nil {
			return nil, err
		}
		if _, twice := files[location]; twice {
			return nil, fmt.Errorf("a table that lists one file twice (%s) is %w", location, table.ErrUnsupported)
		}
		files[location] = task
	}
	return files, nil
}

func deletesOf(task icetable.FileScanTask) []ice.DataFile {
	return slices.Concat(task.DeleteFiles, task.DeletionVectorFiles, task.EqualityDeleteFiles)
}

// Snapshot implements table.Table.
func (t *Table) Snapshot(ctx context.Context) (*table.Snapshot, error) {
	s, err := t.read(ctx)
	if err != nil {
		return nil, err
	}
	store := t.store(s.Table)
	snapshot := &table.Snapshot{
		Format: table.Iceberg, Name: t.name[len(t.name)-1], Identity: s.Metadata().TableUUID().String(),
		Schema: s.columns, Statistics: s.statistics(),
	}
	snapshot.Native = t.native(snapshot)
	if current := s.CurrentSnapshot(); current != nil {
		snapshot.Version = strconv.FormatInt(current.SnapshotID, 10)
	}
	if snapshot.Location, err = storage.Locate(s.Location()); err != nil {
		return nil, err
	}
	if snapshot.Files, err = s.list(store); err != nil {
		return nil, err
	}
	snapshot.Begin = func(ctx context.Context, intent table.Intent) (table.Replacement, error) {
		return t.begin(ctx, store, s, snapshot, intent)
	}
	return snapshot, nil
}

func (s *state) list(store storage.Store) ([]table.File, error) {
	committed := map[int64]time.Time{}
	for _, snapshot := range s.Metadata().Snapshots() {
		committed[snapshot.SequenceNumber] = time.UnixMilli(snapshot.TimestampMs)
	}
	deletes, deadRows := &deleteReader{store: store, state: s}, s.files.deadRows()
	files := make([]table.File, 0, len(s.files))
	for location, task := range s.files {
		for _, file := range append(deletesOf(task), task.File) {
			if err := readable(file); err != nil {
				return nil, err
			}
		}
		file := table.File{
			Location: location, Size: task.File.FileSizeBytes(), Rows: task.File.Count(), DeadRows: deadRows[location],
			Partition: s.partitionName(task.File), Open: table.Opener(store, location),
			Bounds: s.boundsOf(task.File), Constants: s.constantsOf(task.File, s.columns), Deleted: deletes.loader(task),
		}
		file.Buckets, file.KeptBuckets = s.bucketsOf(task.File)
		if task.DataSequenceNumber != nil {
			file.Modified = committed[*task.DataSequenceNumber]
		}
		files = append(files, file)
	}
	slices.SortFunc(files, func(a, b table.File) int {
		return cmp.Or(cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.Location, b.Location))
	})
	return files, nil
}

func readable(file ice.DataFile) error {
	if len(file.KeyMetadata()) > 0 {
		return fmt.Errorf("%s is encrypted, which is %w", file.FilePath(), table.ErrUnsupported)
	}
	if format := file.FileFormat(); format != ice.ParquetFile && !icetable.IsDeletionVector(file) {
		return fmt.Errorf("%s is in %s, which is %w: have the table's engine rewrite it as Parquet", file.FilePath(), format, table.ErrUnsupported)
	}
	return nil
}

// boundsOf gives what a file's metrics and partition prove.
func (s *state) boundsOf(file ice.DataFile) []value.Bounds {
	lower, upper, nulls, nans := file.LowerBoundValues(), file.UpperBoundValues(), file.NullValueCounts(), file.NaNValueCounts()
	bounds := make([]value.Bounds, len(s.columns))
	for i, column := range s.columns {
		if !column.Orderable() {
			continue
		}
		id, b := column.FieldID, &bounds[i]
		low, lowKnown := decode(s.types[id], lower[id])
		high, highKnown := decode(s.types[id], upper[id])
		if lowKnown && highKnown {
			b.Known, b.Min, b.Max = true, low, high
		}
		nullCount, nullsKnown := nulls[id]
		nanCount, nansKnown := nans[id]
		b.NoNulls, b.OnlyNulls = nullsKnown && nullCount == 0, nullsKnown && nullCount == file.Count()
		b.NoNaNs = column.Type.Kind != value.Float || nansKnown && nanCount == 0
	}
	for i, part := range s.partitionsOn(file, s.columns) {
		bounds[i] = intersect(bounds[i], provenBy(part.transform, s.columns[i].Type, part.held))
	}
	return bounds
}

// bucketsOf gives a file's buckets, and those of them that the current spec, to which a rewrite moves it, still has.
func (s *state) bucketsOf(file ice.DataFile) (all, kept table.Buckets) {
	for i, part := range s.partitionsOn(file, s.columns) {
		transform, hashed := part.transform.(ice.BucketTransform)
		number, known := valueOf(value.Type{Kind: value.Int}, part.held)
		if !hashed || !known || number == value.Null {
			continue
		}
		bucket := table.Bucket{Column: i, Type: s.columns[i].Type, Number: int(number.Int()), Count: transform.NumBuckets}
		if all = append(all, bucket); slices.ContainsFunc(fieldsOf(s.Spec()), newField{s.columns[i], transform}.is) {
			kept = append(kept, bucket)
		}
	}
	return all, kept
}

// constantsOf gives the values of identity partitions, which a file imported from Hive does not hold itself.
func (s *state) constantsOf(file ice.DataFile, columns schema.Schema) map[int]value.Value {
	constants := map[int]value.Value{}
	for i, part := range s.partitionsOn(file, columns) {
		if constant, ok := valueOf(columns[i].Type, part.held); ok && part.transform.Equals(ice.IdentityTransform{}) {
			constants[i] = constant
		}
	}
	return constants
}

package iceberg

import (
	"context"
	"fmt"
	"strings"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"

	"floorplan/internal/pq"
	"floorplan/internal/schema"
	"floorplan/internal/table"
	"floorplan/internal/value"
)

const (
	inferredColumnsKey     = "write.metadata.metrics.max-inferred-column-defaults"
	defaultInferredColumns = 100
	noMetrics, countsOnly  = "none", "counts"
)

func metricsProperty(column string) string {
	return icetable.MetricsModeColumnConfPrefix + "." + column
}

// metricsModes says, by column, what the table wants its manifests to keep.
func (s *state) metricsModes() []string {
	properties := s.Properties()
	general, stated := properties[icetable.DefaultWriteMetricsModeKey]
	sorted := map[int]bool{}
	for _, field := range s.SortOrder().Fields() {
		sorted[field.SourceID()] = true
	}
	modes := make([]string, len(s.columns))
	for i, column := range s.columns {
		mode := strings.ToLower(general)
		switch {
		case !stated && i < properties.GetInt(inferredColumnsKey, defaultInferredColumns),
			sorted[column.FieldID] && (!stated || mode == noMetrics || mode == countsOnly):
			mode = icetable.DefaultWriteMetricsModeDefault
		case !stated:
			mode = noMetrics
		}
		modes[i] = strings.ToLower(properties.Get(metricsProperty(column.Name()), mode))
	}
	return modes
}

func (s *state) statistics() []table.Statistics {
	kept := make([]table.Statistics, len(s.columns))
	for i, mode := range s.metricsModes() {
		kept[i] = table.Statistics{Property: metricsProperty(s.columns[i].Name()), Setting: "full"}
		// A mode that cannot be read keeps no bounds, since a table may have them off to hide values.
		_, err := fmt.Sscanf(mode, "truncate(%d)", &kept[i].Characters)
		kept[i].Omitted = err != nil && mode != "full"
	}
	return kept
}

// newFile is what a manifest says of a data file, but for its partition.
type newFile struct {
	table.Staged
	// bounds are the footer's, by column and whole.
	bounds                     []value.Bounds
	sizes, counts, nulls, nans map[int]int64
	lower, upper               map[int][]byte
	splits                     []int64
}

// examine reads a staged file's footer.
func (s *state) examine(ctx context.Context, staged table.Staged) (*newFile, error) {
	opened, err := pq.Open(ctx, table.File{Location: staged.Location, Size: staged.Size, Open: staged.Open, Constants: staged.Place.Like.Constants}, s.columns)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	if opened.Rows() != staged.Rows {
		return nil, fmt.Errorf("%s has %d rows, where %d were written", staged.Location, opened.Rows(), staged.Rows)
	}
	file := &newFile{
		Staged: staged, bounds: make([]value.Bounds, len(s.columns)),
		sizes: map[int]int64{}, counts: map[int]int64{}, nulls: map[int]int64{}, nans: map[int]int64{},
		lower: map[int][]byte{}, upper: map[int][]byte{},
	}
	file.splits = opened.GroupOffsets()
	units, kept := opened.Units(), s.statistics()
	for i, mode := range s.metricsModes() {
		column, id := s.columns[i], s.columns[i].FieldID
		for _, unit := range units {
			file.sizes[id] += unit.Bytes[i]
		}
		if !column.Orderable() {
			continue
		}
		summary, err := opened.Summarise(i)
		if err != nil {
			return nil, err
		}
		if file.bounds[i] = summary.Bounds; mode != noMetrics {
			file.record(column, summary, kept[i])
		}
	}
	return file, nil
}

func (f *newFile) record(column schema.Column, summary pq.Summary, kept table.Statistics) {
	id := column.FieldID
	f.counts[id], f.nulls[id] = f.Rows, summary.Nulls
	if column.Type.Kind == value.Float {
		f.nans[id] = summary.NaNs
	}
	if b := kept.Keep(column.Type, summary.Bounds); b.Known {
		f.lower[id], f.upper[id] = encodeLower(column.Type, b.Min), encode(column.Type, b.Max)
	}
}

// copyOf describes a staged copy of a file that the table once had.
func copyOf(original ice.DataFile, staged table.Staged) *newFile {
	staged.Rows, staged.Size = original.Count(), original.FileSizeBytes()
	return &newFile{
		Staged: staged, sizes: original.ColumnSizes(), counts: original.ValueCounts(),
		nulls: original.NullValueCounts(), nans: original.NaNValueCounts(),
		lower: original.LowerBoundValues(), upper: original.UpperBoundValues(), splits: original.SplitOffsets(),
	}
}

// entry starts the file's description, for a table whose files lie as home's scheme says.
func (f *newFile) entry(content ice.ManifestEntryContent, home string, spec ice.PartitionSpec, tuple map[int]any) (*ice.DataFileBuilder, error) {
	builder, err := ice.NewDataFileBuilder(spec, content, pathIn(home, f.Location), ice.ParquetFile, tuple, nil, nil, f.Rows, f.Size)
	if err != nil {
		return nil, err
	}
	return builder.ColumnSizes(f.sizes).ValueCounts(f.counts).NullValueCounts(f.nulls).NaNValueCounts(f.nans).
		LowerBoundValues(f.lower).UpperBoundValues(f.upper).SplitOffsets(f.splits), nil
}

// pathIn undoes storage.Locate, writing a local file as the table's own location is written.
func pathIn(home, location string) string {
	for _, scheme := range []string{"file://", "file:"} {
		if strings.HasPrefix(home, scheme) && strings.HasPrefix(location, "/") {
			return scheme + location
		}
	}
	return location
}

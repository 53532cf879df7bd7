// Package table is what every table format offers: a snapshot of its files, and a way to replace some.
package table

import (
	"context"
	"iter"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"floorplan/internal/schema"
	"floorplan/internal/storage"
	"floorplan/internal/value"
)

// Format is a kind of table.
type Format string

// The formats.
const (
	Parquet Format = "parquet"
	Delta   Format = "delta"
	Iceberg Format = "iceberg"
)

// Snapshot is a table's files at one moment.
type Snapshot struct {
	Format Format
	// Name is what a log calls the table, unless the user says otherwise.
	Name string
	// Identity stays the same for the table's life, and Version changes with its rows.
	Identity, Version string
	Schema            schema.Schema
	// Files are in a fixed order, with those of one partition together.
	Files []File
	// Location is the folder that holds the table.
	Location string
	// Statistics, by schema index, says what File.Bounds will keep of a new file. It is nil where
	// the format keeps none.
	Statistics []Statistics
	// Native is how the format's own engine orders the table. It is nil for plain Parquet.
	Native *Native
	// Begin prepares to replace some of Files, or says why it may not. It writes nothing yet.
	Begin func(context.Context, Intent) (Replacement, error)
}

// File is one Parquet file of a table.
type File struct {
	// Location is a path or a URL, unique within the snapshot.
	Location string
	Size     int64
	Modified time.Time
	// Rows counts deleted rows too. It is the format's own figure, or -1 where it keeps none.
	Rows int64
	// DeadRows is what the format's metadata suggests of the size of Deleted. It may be far off.
	DeadRows int64
	// Partition is equal for files whose rows may share a file, and reads as key=value/key=value.
	Partition string
	// Constants holds the value, or value.Null, of each schema.Column.Partition column, by index.
	Constants map[int]value.Value
	// Bounds, by schema index, is what the format's own metadata proves, as truncated as it keeps
	// it. It is nil where the format keeps none.
	Bounds []value.Bounds
	// Buckets are those of its partition, and KeptBuckets those that its rows will still be in once rewritten.
	Buckets, KeptBuckets Buckets
	Open                 func(context.Context) (Reader, error)
	// Deleted loads the positions of rows that no longer count. It is nil when there are none.
	Deleted func(context.Context) (*roaring64.Bitmap, error)
}

// Partitions yields each run of files that share a partition.
func Partitions(files []File) iter.Seq[[]File] {
	return func(yield func([]File) bool) {
		for start, end := 0, 1; start < len(files); end++ {
			if end == len(files) || files[end].Partition != files[start].Partition {
				if !yield(files[start:end]) {
					return
				}
				start = end
			}
		}
	}
}

// Reader reads ranges of a file, from several goroutines at once.
type Reader = storage.Reader

// Unit is what a reader takes or skips whole: a row group, real or simulated, or a file.
type Unit struct {
	Rows int64
	// Bytes, as stored, and Bounds are by schema index.
	Bytes   []int64
	Bounds  []value.Bounds
	Buckets Buckets
}

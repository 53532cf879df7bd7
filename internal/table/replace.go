package table

import (
	"context"
	"errors"
	"time"

	"floorplan/internal/layout"
	"floorplan/internal/storage"
	"floorplan/internal/value"
)

// Errors that call for different next steps.
var (
	// ErrConflict says that another writer got there first. Nothing was committed.
	ErrConflict = errors.New("the table changed meanwhile")
	// ErrUnsupported says that the table uses a feature, named in the message, that floorplan does not honour.
	ErrUnsupported = errors.New("not supported")
	// ErrUnknownOutcome says that a commit may or may not have happened. Its files are kept.
	ErrUnknownOutcome = errors.New("the commit's outcome is unknown")
	// ErrNothingToUndo says that the table's history holds no rewrite by floorplan that still stands.
	ErrNothingToUndo = errors.New("no rewrite by floorplan to undo")
)

// Table is a table of any format.
type Table interface {
	// Snapshot reads the table as it is now.
	Snapshot(ctx context.Context) (*Snapshot, error)
	// History lists the writes that the table remembers, oldest first.
	History(ctx context.Context) ([]Event, error)
	// Record reads the last Change.Record, or nil if there has been none.
	Record(ctx context.Context) ([]byte, error)
	// Undo swaps back, in one commit, the files of all commits of the last Replacement that is not
	// yet undone. Later appends stay; a later change to one of its files is an ErrConflict.
	Undo(ctx context.Context, options CommitOptions) (Event, error)
}

// CommitOptions are what a user may state about a table's other writers.
type CommitOptions struct {
	// SafeWriters says that every other writer of a Delta table on S3 is conditional or paused.
	SafeWriters bool
}

// Intent says what a Replacement is for.
type Intent struct {
	CommitOptions
	// To is the location of a new folder to hold the result. Empty means in place.
	To     string
	Layout layout.Spec
	Stamp  Stamp
	// Repartition asks that Layout.Partition become part of the table: key=value folders, or
	// Iceberg's partition spec. Without it, the partition only keeps periods in separate files.
	Repartition bool
}

// Replacement stages files and commits them in place of others. Staging is safe for concurrent use.
type Replacement interface {
	// Create starts a staged file.
	Create(ctx context.Context, place Place) (Staged, storage.Writer, error)
	// Scratch names a folder that an outside engine may write to. Close removes it.
	Scratch(ctx context.Context) (string, error)
	// Adopt stages a file that was written below Scratch.
	Adopt(ctx context.Context, location string, place Place) (Staged, error)
	// Commit publishes a change, checked against the snapshot that was read. In place it may be
	// called again for other files. With Intent.To it is called once, and carries over the files
	// that it does not remove.
	Commit(ctx context.Context, change Change) error
	// Close deletes the staged files that were certainly never committed.
	Close(ctx context.Context) error
}

// Place says where a new file belongs. Files list in order of Group, then Sequence.
type Place struct {
	// Like is a file of the snapshot that lies in the same partition.
	Like File
	// Originals are local files that the new one may be no more open than.
	Originals       []string
	Group, Sequence int
	// Period is any one of the file's values of Layout.Partition's column, when Intent.Repartition is set.
	Period value.Value
	// Bucket is the file's number under a bucket layout.
	Bucket int
	// Name, when set, is the name that the file must have in a plain folder.
	Name string
	// AsItWas marks a file of a copy whose rows were only carried over, and are not in the layout.
	AsItWas bool
}

// PlaceOf begins the Place of a part's nth new file, whose rows have some values of a layout's fences.
func PlaceOf(spec layout.Spec, nth int, fences []value.Value) Place {
	place := Place{Sequence: nth, Period: value.Null}
	if len(fences) > 0 && spec.Partition != nil {
		place.Period = fences[0]
	}
	if len(fences) > 0 && spec.Kind == layout.Bucket {
		place.Bucket = int(fences[len(fences)-1].Word)
	}
	return place
}

// Staged is a file that is written, or being written, but not committed.
type Staged struct {
	Place    Place
	Location string
	Open     func(context.Context) (Reader, error)
	// Size and Rows are set by whoever wrote the file.
	Size, Rows int64
}

// Change swaps files for others that hold the same live rows.
type Change struct {
	Removed []File
	Added   []Staged
	// Record, unless nil, replaces a small text that the table keeps for floorplan, which engines
	// ignore and vacuuming spares. A change may hold nothing else.
	Record []byte
}

// Event is one write to a table.
type Event struct {
	Time time.Time
	// Operation is the format's own word, and Writer the program that it names, if any.
	Operation, Writer string
	// Rewrite marks a write that moved rows without changing any, and Ours one that floorplan made.
	Rewrite, Ours            bool
	FilesAdded, FilesRemoved int
	BytesAdded, BytesRemoved int64
}

package iceberg

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"sync"

	ice "github.com/apache/iceberg-go"
	icetable "github.com/apache/iceberg-go/table"
	"golang.org/x/sync/errgroup"

	"floorplan/internal/storage"
	"floorplan/internal/table"
	"floorplan/internal/table/folder"
)

const parallelRequests = 8

// replacement implements table.Replacement in place.
type replacement struct {
	*table.Staging
	table *Table
	store storage.Store
	home  string
	read  *state
	shape shape
	// committing keeps a run from racing with itself.
	committing sync.Mutex
}

func (t *Table) begin(ctx context.Context, store storage.Store, read *state, snapshot *table.Snapshot, intent table.Intent) (table.Replacement, error) {
	if err := read.copyable(); err != nil {
		return nil, err
	}
	if intent.To != "" {
		return folder.Export(ctx, store, snapshot, intent)
	}
	wanted, err := shapeOf(read, intent)
	if err != nil {
		return nil, err
	}
	staging, err := t.stage(store, read, intent)
	if err != nil {
		return nil, err
	}
	return &replacement{Staging: staging, table: t, store: store, home: snapshot.Location, read: read, shape: wanted}, nil
}

// copyable refuses what a copy of the files' own values would lose.
func (s *state) copyable() error {
	fields, err := ice.IndexByID(s.Schema())
	for _, field := range fields {
		if field.InitialDefault != nil {
			return fmt.Errorf("rewriting column %s, which has a default value for older rows, is %w", field.Name, table.ErrUnsupported)
		}
		if _, variant := field.Type.(ice.VariantType); variant {
			return fmt.Errorf("rewriting column %s, a variant, is %w", field.Name, table.ErrUnsupported)
		}
	}
	return err
}

func (s *state) writable() error {
	const instead = "use --to, or the statement that `advise` prints"
	if version := s.Metadata().Version(); version > 2 {
		return fmt.Errorf("rewriting in place would lose the row lineage of format version %d, and is %w: %s", version, table.ErrUnsupported, instead)
	}
	if s.Properties()["encryption.key-id"] != "" {
		return fmt.Errorf("table encryption is %w", table.ErrUnsupported)
	}
	// iceberg-go would escape such a name, and so write the metadata to another folder.
	home := s.Properties().Get(icetable.WriteMetadataPathKey, s.Location())
	if parsed, err := url.Parse(home); err != nil || parsed.EscapedPath() != parsed.Path || parsed.RawQuery+parsed.Fragment != "" {
		return fmt.Errorf("rewriting in place below %q, which has characters that a URL escapes, is %w: %s", home, table.ErrUnsupported, instead)
	}
	return nil
}

func (s *state) dataFolder() string {
	return s.Properties().Get(icetable.WriteDataPathKey, storage.Join(s.Location(), "data"))
}

// awkward matches what libraries disagree on how to escape in a path.
var awkward = regexp.MustCompile(`[^A-Za-z0-9=/_-]`)

// stage prepares to write into the table. Iceberg gives folders no meaning, so they only help people.
func (t *Table) stage(store storage.Store, read *state, intent table.Intent) (*table.Staging, error) {
	const longestFolder = 200
	if t.catalog == nil {
		return nil, fmt.Errorf("changing a table through its metadata file is %w: give namespace.table and --catalog", table.ErrUnsupported)
	}
	if err := read.writable(); err != nil {
		return nil, err
	}
	root, err := storage.Locate(read.dataFolder())
	return table.NewStaging(store, root, intent, func(place table.Place) (string, error) {
		if intent.Repartition || len(place.Like.Partition) > longestFolder {
			return "", nil
		}
		return awkward.ReplaceAllString(place.Like.Partition, "_"), nil
	}), err
}

// Commit implements table.Replacement.
func (r *replacement) Commit(ctx context.Context, change table.Change) error {
	r.committing.Lock()
	defer r.committing.Unlock()
	if len(change.Removed)+len(change.Added) > 0 {
		if err := r.swap(ctx, change); err != nil {
			return err
		}
	}
	return table.SaveRecord(ctx, r.store, r.home, change)
}

func (r *replacement) swap(ctx context.Context, change table.Change) error {
	removed := liveFiles{}
	for _, file := range change.Removed {
		task, found := r.read.files[file.Location]
		if !found {
			return fmt.Errorf("%s is no file of the snapshot that was read", file.Location)
		}
		removed[file.Location] = task
	}
	added := make([]*newFile, len(change.Added))
	var readers errgroup.Group
	readers.SetLimit(parallelRequests)
	for i, staged := range change.Added {
		readers.Go(func() (err error) {
			added[i], err = r.read.examine(ctx, staged)
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	_, err := r.table.commit(ctx, swap{
		read: r.read, removed: removed, staging: r.Staging, staged: change.Added,
		fill: func(d *draft) error { return r.fill(d, added) },
	})
	return err
}

func (r *replacement) fill(d *draft, added []*newFile) error {
	d.summary[runKey] = r.Run
	reshaped, err := r.shape.impose(d)
	if err != nil {
		return err
	}
	for _, file := range added {
		if file.Rows == 0 {
			continue
		}
		spec, tuple, err := r.shape.partitionOf(r.read, reshaped.PartitionSpec(), file)
		if err != nil {
			return err
		}
		entry, err := file.entry(ice.EntryContentData, r.read.dataFolder(), spec, tuple)
		if err != nil {
			return err
		}
		order := icetable.UnsortedSortOrderID
		if r.shape.order != nil {
			order = reshaped.DefaultSortOrder()
		}
		d.added = append(d.added, entry.SortOrderID(order).Build())
	}
	return nil
}

// Record implements table.Table.
func (t *Table) Record(ctx context.Context) ([]byte, error) {
	loaded, err := t.load(ctx)
	if err != nil {
		return nil, err
	}
	location, err := storage.Locate(loaded.Location())
	if err != nil {
		return nil, err
	}
	return table.ReadRecord(ctx, t.store(loaded), location)
}

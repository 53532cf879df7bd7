package folder

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"floorplan/internal/phrase"
	"floorplan/internal/progress"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// listingAttempts bounds how often files may arrive while earlier ones are carried over.
const listingAttempts = 10

// replacement writes a plain table to a new folder.
type replacement struct {
	*Destination
	source *Table
	read   listing
	// deeper says that the new files lie in folders that the source lacks.
	deeper bool
}

func (t *Table) begin(ctx context.Context, read listing, snapshot *table.Snapshot, intent table.Intent) (table.Replacement, error) {
	if intent.To == "" {
		return nil, errors.New("plain Parquet has no atomic commit, so it is never changed in place: give --to a new folder")
	}
	relative, within := storage.Below(resolve(read.root), resolve(intent.To)+"/part.parquet")
	source := Source{Folder: read.root, Partial: !within || !read.reaches(relative)}
	if err := t.checkLeftOut(ctx, read); err != nil {
		return nil, err
	}
	if owner := t.enclosingTable(ctx, read.root); owner != "" && read.pattern != nil {
		return nil, fmt.Errorf("%s is part of the Delta or Iceberg table at %s, and a copy of its files would bring back deleted rows: "+
			"name that table, and choose partitions with --where", t.location, owner)
	}
	destination, deeper, err := plainDestination(ctx, t.store, snapshot, intent, source, func(like table.File) string { return like.Partition })
	if err != nil {
		return nil, err
	}
	if len(read.others) > 0 {
		progress.Warn(ctx, "leaving out %s other than Parquet, such as %s", phrase.Plural(len(read.others), "file"), read.others[0].Location)
	}
	return &replacement{destination, t, read, deeper}, nil
}

// checkLeftOut refuses Parquet under an unknown extension, which may as well be data as a backup.
func (t *Table) checkLeftOut(ctx context.Context, read listing) error {
	for _, object := range read.others {
		if data, err := t.startsAsParquet(ctx, object); err != nil {
			return err
		} else if data {
			return fmt.Errorf("%s is Parquet, but is not named so: end its name in .parquet if its rows count, or else move it out of the table", object.Location)
		}
	}
	return nil
}

// enclosingTable finds the Delta or Iceberg table that a folder holds data of, or gives "". What cannot
// be listed counts as absent, since a user's rights may end at the folder.
func (t *Table) enclosingTable(ctx context.Context, folder string) string {
	holds := func(logFolder, suffix string) bool {
		objects, _ := t.store.List(ctx, logFolder)
		return slices.ContainsFunc(objects, func(o storage.Object) bool { return strings.HasSuffix(o.Location, suffix) })
	}
	switch parent, name := storage.Split(folder); {
	case holds(storage.Join(folder, "_delta_log"), ".json"):
		return folder
	case strings.Contains(name, "="):
		return t.enclosingTable(ctx, parent)
	case name == "data" && holds(storage.Join(parent, "metadata"), ".metadata.json"):
		return parent
	}
	return ""
}

func plainDestination(ctx context.Context, store storage.Store, snapshot *table.Snapshot, intent table.Intent, source Source,
	partitionOf func(table.File) string) (d *Destination, deeper bool, err error) {
	periodOf, err := periodNamer(snapshot, intent)
	if err != nil {
		return nil, false, err
	}
	d, err = NewDestination(ctx, store, intent, source, func(place table.Place) (string, error) {
		if periodOf == nil {
			return partitionOf(place.Like), nil
		}
		return path.Join(partitionOf(place.Like), periodOf(place.Period)), nil
	})
	return d, periodOf != nil, err
}

// Commit copies the files that were not rewritten, and lists the source again until a listing shows nothing new.
func (r *replacement) Commit(ctx context.Context, change table.Change) error {
	done := map[string]storage.Object{}
	for _, file := range change.Removed {
		done[file.Location] = storage.Object{Location: file.Location, Size: file.Size, Modified: file.Modified}
	}
	for range listingAttempts {
		now, err := r.source.list(ctx)
		if err != nil {
			return err
		}
		pending, err := notYetDone(now.files, done)
		if err != nil {
			return err
		}
		if len(pending) == 0 {
			return r.Publish(ctx, change, nil)
		}
		for _, object := range pending {
			if err := r.carry(ctx, object); err != nil {
				return err
			}
			done[object.Location] = object
		}
	}
	return fmt.Errorf("%w: files keep arriving; pause the writer and run again", table.ErrConflict)
}

// notYetDone lists the files that are new. The others must all be there still, unchanged.
func notYetDone(files []storage.Object, done map[string]storage.Object) ([]storage.Object, error) {
	for location, then := range done {
		if !storage.Find(files, location).Same(then) {
			return nil, fmt.Errorf("%w: %s was changed or removed; run again", table.ErrConflict, location)
		}
	}
	return slices.DeleteFunc(files, func(file storage.Object) bool { return done[file.Location].Location != "" }), nil
}

func (r *replacement) carry(ctx context.Context, object storage.Object) error {
	if r.deeper {
		return fmt.Errorf("%w: %s would lie outside the new partitions; run again, on the whole table", table.ErrConflict, object.Location)
	}
	if !storage.Find(r.read.files, object.Location).Same(object) {
		if _, err := ownSchema(ctx, r.source.fileOf(r.read.root, object)); err != nil {
			return fmt.Errorf("%w: %s is new, and not yet whole; run again once it is written", table.ErrConflict, object.Location)
		}
	}
	relative, _ := storage.Below(r.read.root, object.Location)
	return r.Copy(ctx, object.Location, relative)
}

// export writes a snapshot of another format as plain Parquet.
type export struct {
	*Destination
	files int
}

// Export is Snapshot.Begin, with Intent.To, for a format whose copy is plain Parquet. Every file must
// be rewritten, since its deletes and its column mapping are kept outside it.
func Export(ctx context.Context, store storage.Store, snapshot *table.Snapshot, intent table.Intent) (table.Replacement, error) {
	d, _, err := plainDestination(ctx, store, snapshot, intent, Source{Folder: snapshot.Location}, func(like table.File) string { return FoldersOf(snapshot.Schema, like) })
	if err != nil {
		return nil, err
	}
	return &export{d, len(snapshot.Files)}, nil
}

func (e *export) Commit(ctx context.Context, change table.Change) error {
	if len(change.Removed) != e.files {
		return ErrPartialCopy
	}
	return e.Publish(ctx, change, nil)
}

// ErrPartialCopy refuses a copy of an Iceberg or Delta table in which some files were not rewritten.
var ErrPartialCopy = errors.New("a copy of an Iceberg or Delta table must rewrite every file")

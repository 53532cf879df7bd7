package folder

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"floorplan/internal/progress"
	"floorplan/internal/storage"
	"floorplan/internal/table"
)

// incompleteName marks, within table.OwnFolder, a folder on an object store that is still being written.
const incompleteName = "incomplete"

// Destination is a new table, written to Intent.To. It is a table.Replacement but for Commit.
//
// On a disk it is written beside To under a hidden name, and renamed. An object store cannot do
// that, so there it is written in place, marked as incomplete first and as complete last.
type Destination struct {
	*table.Staging
	// Draft is the folder that is being written.
	Draft string

	store      storage.Store
	source, to string
	claim      io.Closer
	// published is also set when the outcome is unknown.
	published bool
}

// Source is the folder of a table that is copied. A Partial table, such as a file or a glob, would not take in the copy.
type Source struct {
	Folder  string
	Partial bool
}

// NewDestination checks that Intent.To is free, and that it is no part of the source.
func NewDestination(ctx context.Context, store storage.Store, intent table.Intent, source Source, folderOf func(table.Place) (string, error)) (*Destination, error) {
	d := &Destination{store: store, source: source.Folder, to: resolve(intent.To)}
	if _, within := storage.Below(resolve(source.Folder), d.to+"/"); within && !source.Partial {
		return nil, fmt.Errorf("%s lies within the table, which would then hold every row twice: choose a folder outside it", intent.To)
	}
	if err := d.checkEmpty(ctx); err != nil {
		return nil, err
	}
	if d.Draft = d.to; !storage.Remote(d.to) {
		d.Draft = d.draftPrefix() + table.NewRunID()
	}
	d.Staging = table.NewStaging(store, d.Draft, intent, folderOf)
	d.Prepare = d.prepare
	return d, nil
}

// resolve follows the links in as much of a local path as exists.
func resolve(location string) string {
	if storage.Remote(location) || location == "" {
		return location
	}
	if real, err := filepath.EvalSymlinks(location); err == nil {
		return filepath.ToSlash(real)
	}
	folder, name := storage.Split(location)
	return storage.Join(resolve(folder), name)
}

func (d *Destination) draftPrefix() string {
	parent, name := storage.Split(d.to)
	return storage.Join(parent, "."+name+".floorplan-")
}

func (d *Destination) marker() string { return storage.Join(d.to, table.OwnFolder, incompleteName) }

func (d *Destination) checkEmpty(ctx context.Context) error {
	var entries int
	if storage.Remote(d.to) {
		objects, err := d.store.List(ctx, d.to)
		if err != nil {
			return err
		}
		entries = len(objects)
	} else {
		names, err := os.ReadDir(d.to)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the destination must be a new or empty folder: %w", err)
		}
		entries = len(names)
	}
	if entries == 0 {
		return nil
	}
	if _, err := d.store.Stat(ctx, d.marker()); err == nil {
		return fmt.Errorf("%s holds a rewrite that has not finished: if it is no longer running, delete the folder and run again", d.to)
	}
	return fmt.Errorf("the destination %s is not empty: choose a new folder", d.to)
}

// prepare claims the draft, having removed those of runs that died.
func (d *Destination) prepare(ctx context.Context) (err error) {
	if storage.Remote(d.to) {
		return d.markIncomplete(ctx)
	}
	for run := range storage.Abandoned(d.draftPrefix()) {
		if !table.IsRunID(run) {
			continue
		}
		// Moved first, so that if it is another host's live draft, that host cannot publish a part of it.
		doomed := d.draftPrefix() + table.NewRunID()
		if err := errors.Join(d.store.Rename(ctx, d.draftPrefix()+run, doomed), d.store.Remove(ctx, doomed)); err != nil {
			progress.Warn(ctx, "the files of an interrupted run could not be removed: %v", err)
		}
	}
	if d.claim, err = storage.Claim(d.Draft); err != nil {
		return err
	}
	if err := storage.Restrict(d.Draft, d.source); err != nil {
		return err
	}
	return d.checkReplaceable(ctx)
}

// checkReplaceable finds out, before the work and not after it, whether an existing empty folder is a mount point.
func (d *Destination) checkReplaceable(ctx context.Context) error {
	existing, err := os.Stat(d.to)
	if err != nil {
		return nil
	}
	if err := d.checkEmpty(ctx); err != nil {
		return err
	}
	trial := storage.Join(d.Draft, "trial")
	err = errors.Join(os.Mkdir(trial, 0o700), os.Chmod(trial, existing.Mode()), os.Chmod(d.Draft, existing.Mode()))
	if err = errors.Join(err, d.store.Rename(ctx, trial, d.to)); err != nil {
		return fmt.Errorf("%s cannot be replaced in one step (%w): name a new folder within it", d.to, err)
	}
	return nil
}

func (d *Destination) markIncomplete(ctx context.Context) error {
	err := d.store.PutIfAbsent(ctx, d.marker(), []byte(d.Run))
	if err != nil {
		if owner, _ := storage.ReadAll(context.WithoutCancel(ctx), d.store, d.marker()); string(owner) != d.Run {
			return fmt.Errorf("claiming the destination: %w", err)
		}
	}
	d.claim = io.NopCloser(nil)
	return nil
}

// Publish makes the draft the destination. Extra holds small files to add, by path within it.
func (d *Destination) Publish(ctx context.Context, change table.Change, extra map[string][]byte) error {
	if err := errors.Join(ctx.Err(), d.Start(ctx)); err != nil {
		return err
	}
	if change.Record != nil {
		if err := d.Put(ctx, table.RecordPath, change.Record); err != nil {
			return err
		}
	}
	for path, data := range extra {
		if err := d.Put(ctx, path, data); err != nil {
			return err
		}
	}
	if err := d.Finish(ctx); err != nil {
		return err
	}
	if storage.Remote(d.to) {
		return d.markComplete(ctx)
	}
	_ = os.Remove(storage.Join(d.Draft, table.OwnFolder)) // only if nothing is left in it
	if err := d.store.Rename(ctx, d.Draft, d.to); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("something else filled the destination %s meanwhile: choose a new folder", d.to)
	} else if err != nil {
		return err
	}
	d.published = true
	return nil
}

// markComplete writes Hadoop's marker. From that attempt on, a reader may rely on the files.
func (d *Destination) markComplete(ctx context.Context) error {
	d.published = true
	err := d.store.Put(ctx, storage.Join(d.to, "_SUCCESS"), nil)
	if err == nil {
		err = d.store.Remove(ctx, d.marker())
	}
	if err != nil {
		return fmt.Errorf("%w (%w): %s is whole, but may not be marked so; delete it and run again", table.ErrUnknownOutcome, err, d.to)
	}
	return nil
}

// Close implements table.Replacement. On a store it removes only the objects that it wrote.
func (d *Destination) Close(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	err := d.Staging.Close(ctx)
	if d.claim == nil {
		return err
	}
	switch {
	case d.published:
	case !storage.Remote(d.to):
		err = d.store.Remove(ctx, d.Draft)
	case err == nil:
		err = d.unmarkIfEmpty(ctx)
	}
	return errors.Join(err, d.claim.Close())
}

// unmarkIfEmpty leaves the marker on a folder that holds anything else, which may be a part of the table.
func (d *Destination) unmarkIfEmpty(ctx context.Context) error {
	left, err := d.store.List(ctx, d.to)
	if err != nil || len(left) > 1 {
		return err
	}
	return d.store.Remove(ctx, d.marker())
}

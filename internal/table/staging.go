package table

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"strings"
	"sync"

	"floorplan/internal/layout"
	"floorplan/internal/storage"
)

// OwnFolder, within a table, holds what floorplan keeps there. Engines and vacuums skip a name that starts so.
const OwnFolder = "_floorplan"

const (
	heldPrefix = "held-"
	// nameSeparator parts the names in a note. No name can hold it.
	nameSeparator = "/"
	// wholeMark says that a run's folder has lost none of its notes. It is the first thing removed.
	wholeMark = "whole"
)

// Staging is all of a Replacement but Commit, for every format.
//
// A run claims a folder, and has its id in the name of every file that it stages. Before a commit
// it notes there which files it offers. So a later run that finds the claim abandoned can prove
// which files were never committed: those with the id and no note.
type Staging struct {
	// Run tells this Replacement from every other.
	Run string
	// Prepare, if set, runs before anything is written.
	Prepare func(context.Context) error

	store    storage.Store
	root     string
	bucketed bool
	folderOf func(Place) (string, error)

	mu      sync.Mutex
	claim   io.Closer
	pending map[string]bool
	// unprepared is Prepare's error.
	unprepared error
}

// NewStaging stages files below root, each in the folder that folderOf gives relative to it.
func NewStaging(store storage.Store, root string, intent Intent, folderOf func(Place) (string, error)) *Staging {
	return &Staging{
		Run: intent.Stamp.newRunID(), store: store, root: root, folderOf: folderOf,
		bucketed: intent.Layout.Kind == layout.Bucket, pending: map[string]bool{},
	}
}

// runFolder names the host, because another host's claim cannot be proved to have lapsed.
func (s *Staging) runFolder(run string) string {
	host, _ := os.Hostname()
	return storage.Join(s.root, OwnFolder, "run-"+host+"-"+run)
}

// Start claims the run's folder, having cleared up after any run that died.
func (s *Staging) Start(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claim != nil {
		return nil
	}
	if prepare := s.Prepare; prepare != nil {
		s.Prepare = nil
		s.unprepared = prepare(ctx)
	}
	if s.unprepared != nil {
		return s.unprepared
	}
	for run := range storage.Abandoned(s.runFolder("")) {
		if !IsRunID(run) {
			continue
		}
		if err := s.sweep(ctx, run); err != nil {
			return fmt.Errorf("clearing up after an interrupted run: %w", err)
		}
	}
	var err error
	if s.claim, err = storage.Claim(s.runFolder(s.Run)); err != nil {
		return err
	}
	return s.store.Put(ctx, storage.Join(s.runFolder(s.Run), wholeMark), nil)
}

func (s *Staging) sweep(ctx context.Context, run string) error {
	// A run that died while clearing up may have removed the notes of files that it committed.
	if _, err := s.store.Stat(ctx, storage.Join(s.runFolder(run), wholeMark)); errors.Is(err, fs.ErrNotExist) {
		return s.store.Remove(ctx, s.runFolder(run))
	} else if err != nil {
		return err
	}
	objects, err := s.store.List(ctx, s.root)
	if err != nil {
		return err
	}
	unheld := map[string]bool{}
	held := map[string]bool{}
	notes := s.runFolder(run)
	for _, object := range objects {
		folder, name := storage.Split(object.Location)
		if folder == notes && strings.HasPrefix(name, heldPrefix) {
			note, err := storage.ReadAll(ctx, s.store, object.Location)
			if err != nil {
				return err
			}
			for name := range strings.SplitSeq(string(note), nameSeparator) {
				held[name] = true
			}
		} else if RunOf(name) == run {
			unheld[object.Location] = true
		}
	}
	maps.DeleteFunc(unheld, func(location string, _ bool) bool {
		_, name := storage.Split(location)
		return held[name]
	})
	return s.remove(ctx, unheld, run)
}

// remove deletes a run's folder last, so that a failure leaves it for the next sweep.
func (s *Staging) remove(ctx context.Context, files map[string]bool, run string) error {
	for location := range files {
		if err := s.store.Remove(ctx, location); err != nil {
			return err
		}
	}
	if err := s.store.Remove(ctx, storage.Join(s.runFolder(run), wholeMark)); err != nil {
		return err
	}
	return s.store.Remove(ctx, s.runFolder(run))
}

func (s *Staging) stage(ctx context.Context, place Place) (Staged, error) {
	folder, err := s.folderOf(place)
	if err != nil {
		return Staged{}, err
	}
	location, err := s.reserve(ctx, folder, place.name(s.Run, s.bucketed))
	return Staged{Place: place, Location: location, Open: Opener(s.store, location)}, err
}

// reserve notes that a file is about to be written at a path below the root.
func (s *Staging) reserve(ctx context.Context, path ...string) (string, error) {
	if err := s.Start(ctx); err != nil {
		return "", err
	}
	location := storage.Join(s.root, path...)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pending[location] = true
	return location, nil
}

// restrict makes a new file no more open than its originals, and likewise the folders of one name that they are in.
func (s *Staging) restrict(location string, originals ...string) error {
	for _, original := range originals {
		if err := s.restrictFolders(location, original); err != nil {
			return err
		}
	}
	return storage.Restrict(location, originals...)
}

func (s *Staging) restrictFolders(location, original string) error {
	folder, _ := storage.Split(location)
	originalFolder, _ := storage.Split(original)
	switch name := path.Base(folder); {
	case folder == s.root || folder == originalFolder:
		return nil
	case name == path.Base(originalFolder):
		return errors.Join(storage.Restrict(folder, originalFolder), s.restrictFolders(folder, originalFolder))
	case strings.Contains(name, "="): // a level that the layout adds
		return s.restrictFolders(folder, original)
	}
	return nil
}

// Put stages a small file of a new table, at a path below the root.
func (s *Staging) Put(ctx context.Context, path string, data []byte) error {
	location, err := s.reserve(ctx, path)
	if err != nil {
		return err
	}
	return s.store.Put(ctx, location, data)
}

// Copy is Put for a copy of another file.
func (s *Staging) Copy(ctx context.Context, from, path string) error {
	location, err := s.reserve(ctx, path)
	if err != nil {
		return err
	}
	if err := s.store.Copy(ctx, from, location); err != nil {
		return err
	}
	return s.restrict(location, from)
}

// Finish is Close for a new table: it keeps all that was staged, and makes sure that it is still there.
func (s *Staging) Finish(ctx context.Context) error {
	found, err := s.store.List(ctx, s.root)
	if err != nil {
		return err
	}
	for location := range s.pending {
		if storage.Find(found, location).Location == "" {
			return fmt.Errorf("something removed %s before it was published: run again", location)
		}
	}
	clear(s.pending)
	return s.Close(ctx)
}

// Opener makes a File.Open.
func Opener(store storage.Store, location string) func(context.Context) (Reader, error) {
	return func(ctx context.Context) (Reader, error) { return store.Open(ctx, location) }
}

// Create implements Replacement.
func (s *Staging) Create(ctx context.Context, place Place) (Staged, storage.Writer, error) {
	staged, err := s.stage(ctx, place)
	if err != nil {
		return Staged{}, nil, err
	}
	writer, err := s.store.Create(ctx, staged.Location)
	if err != nil {
		return Staged{}, nil, err
	}
	if err := s.restrict(staged.Location, place.Originals...); err != nil {
		writer.Abort()
		return Staged{}, nil, err
	}
	return staged, writer, nil
}

// Scratch implements Replacement.
func (s *Staging) Scratch(ctx context.Context) (string, error) {
	return storage.Join(s.runFolder(s.Run), "scratch"), s.Start(ctx)
}

// Adopt implements Replacement.
func (s *Staging) Adopt(ctx context.Context, location string, place Place) (Staged, error) {
	staged, err := s.stage(ctx, place)
	if err != nil {
		return Staged{}, err
	}
	if err := s.store.Rename(ctx, location, staged.Location); err != nil {
		return Staged{}, err
	}
	return staged, s.restrict(staged.Location, place.Originals...)
}

// Uncommitted marks an error after which it is certain that nothing was published.
type Uncommitted struct{ Cause error }

func (u Uncommitted) Error() string { return u.Cause.Error() }
func (u Uncommitted) Unwrap() error { return u.Cause }

// Offer runs commit, which tries to publish files. From then on they are never deleted, unless its
// error is Uncommitted or matches ErrConflict or ErrUnsupported.
func (s *Staging) Offer(ctx context.Context, files []Staged, commit func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(files) == 0 {
		return commit()
	}
	names := make([]string, len(files))
	for i, file := range files {
		_, names[i] = storage.Split(file.Location)
	}
	note := storage.Join(s.runFolder(s.Run), heldPrefix+names[0])
	if err := s.store.Put(ctx, note, []byte(strings.Join(names, nameSeparator))); err != nil {
		return err
	}
	err := commit()
	if !errors.Is(err, ErrConflict) && !errors.Is(err, ErrUnsupported) && !errors.As(err, new(Uncommitted)) {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, file := range files {
			delete(s.pending, file.Location)
		}
	}
	return err
}

// Close implements Replacement. It works even when ctx is cancelled, as after Ctrl-C.
func (s *Staging) Close(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.claim == nil {
		return nil
	}
	err := errors.Join(s.remove(context.WithoutCancel(ctx), s.pending, s.Run), s.claim.Close())
	s.claim, s.pending = nil, map[string]bool{}
	return err
}

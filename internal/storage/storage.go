// Package storage reads and writes files by location: an absolute path, or a URL on an object store.
package storage

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Store holds files. A missing one gives an error that matches fs.ErrNotExist.
type Store interface {
	// List gives every file below a folder, in order of location. A missing folder has none.
	List(ctx context.Context, folder string) ([]Object, error)
	// Stat describes a file. A folder counts as missing.
	Stat(ctx context.Context, location string) (Object, error)
	Open(ctx context.Context, location string) (Reader, error)
	// Create starts a file under a name that nothing else uses, and makes its folders.
	Create(ctx context.Context, location string) (Writer, error)
	// Put writes or replaces a small file in one step.
	Put(ctx context.Context, location string, data []byte) error
	// PutIfAbsent is Put for a new file, and else fails with fs.ErrExist. No error proves that it
	// wrote nothing: a request may be repeated after its answer was lost. Read the file to know.
	PutIfAbsent(ctx context.Context, location string, data []byte) error
	// Copy makes an independent copy, sharing blocks where the store can.
	Copy(ctx context.Context, from, to string) error
	// Rename moves a file. On a local disk it is one step, and also moves a folder onto an absent or empty one.
	Rename(ctx context.Context, from, to string) error
	// Remove deletes a file, or a folder with all below it. A missing one is no error.
	Remove(ctx context.Context, location string) error
}

// Object describes a file.
type Object struct {
	Location string
	Size     int64
	Modified time.Time
}

// Same reports whether two listings show one file, unchanged.
func (o Object) Same(other Object) bool {
	return o.Location == other.Location && o.Size == other.Size && o.Modified.Equal(other.Modified)
}

// Find looks a location up in a listing, and gives the zero Object if it is not there.
func Find(listed []Object, location string) Object {
	at, found := slices.BinarySearchFunc(listed, location, func(o Object, l string) int { return strings.Compare(o.Location, l) })
	if !found {
		return Object{}
	}
	return listed[at]
}

// SortObjects puts objects in order of location.
func SortObjects(objects []Object) {
	slices.SortFunc(objects, func(a, b Object) int { return strings.Compare(a.Location, b.Location) })
}

// Reader reads ranges of a file, from several goroutines at once.
type Reader interface {
	io.ReaderAt
	io.Closer
}

// Writer writes a new file, which is durable once Close succeeds.
type Writer interface {
	io.WriteCloser
	// Abort gives up, and may leave part of the file. After Close it does nothing.
	Abort()
}

// Remote reports whether a location is a URL rather than a local path.
func Remote(location string) bool { return strings.Contains(location, "://") }

// Locate turns what a user or a table's metadata gives into a location.
func Locate(name string) (string, error) {
	if path, ok := strings.CutPrefix(name, "file:"); ok {
		name = path
	}
	if Remote(name) {
		return strings.TrimRight(name, "/"), nil
	}
	path, err := filepath.Abs(name)
	return filepath.ToSlash(path), err
}

// Join adds names to a location, leaving out empty ones. Unlike path.Join it spares a URL's "//".
func Join(location string, names ...string) string {
	for _, name := range names {
		if name != "" {
			location = strings.TrimSuffix(location, "/") + "/" + name
		}
	}
	return location
}

// Split parts a location into its folder and its last name.
func Split(location string) (folder, name string) {
	slash := strings.LastIndexByte(location, '/')
	if slash == 0 {
		return "/", location[1:]
	}
	return location[:max(slash, 0)], location[slash+1:]
}

// Below gives a location's path within a folder, and reports whether it lies there.
func Below(folder, location string) (string, bool) {
	return strings.CutPrefix(location, strings.TrimSuffix(folder, "/")+"/")
}

// ReadAll reads the whole of a small file.
func ReadAll(ctx context.Context, store Store, location string) ([]byte, error) {
	object, err := store.Stat(ctx, location)
	if err != nil {
		return nil, err
	}
	return ReadRange(ctx, store, location, 0, object.Size)
}

// ReadRange reads exactly the given bytes of a file.
func ReadRange(ctx context.Context, store Store, location string, offset, size int64) ([]byte, error) {
	file, err := store.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	_, err = io.ReadFull(io.NewSectionReader(file, offset, size), data)
	return data, errors.Join(err, file.Close())
}

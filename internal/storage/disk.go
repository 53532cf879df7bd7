package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"
)

// Disk is the local file system.
type Disk struct{}

// List implements Store. It follows links, as engines do.
func (Disk) List(ctx context.Context, folder string) ([]Object, error) {
	objects, err := walk(ctx, folder, nil)
	SortObjects(objects)
	return objects, err
}

func walk(ctx context.Context, folder string, objects []Object) ([]Object, error) {
	entries, err := os.ReadDir(folder)
	if absent(err) {
		return objects, nil
	}
	if err := errors.Join(err, ctx.Err()); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		location := Join(folder, entry.Name())
		info, err := os.Stat(location)
		switch {
		case absent(err) && entry.Type()&fs.ModeSymlink == 0: // removed since it was listed
		case err != nil:
			return nil, err
		case info.IsDir():
			if objects, err = walk(ctx, location, objects); err != nil {
				return nil, err
			}
		case info.Mode().IsRegular():
			objects = append(objects, Object{location, info.Size(), info.ModTime()})
		}
	}
	return objects, nil
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Stat implements Store.
func (Disk) Stat(_ context.Context, location string) (Object, error) {
	info, err := os.Stat(location)
	if absent(err) || err == nil && info.IsDir() {
		err = &fs.PathError{Op: "stat", Path: location, Err: fs.ErrNotExist}
	}
	if err != nil {
		return Object{}, err
	}
	return Object{location, info.Size(), info.ModTime()}, nil
}

// Open implements Store.
func (Disk) Open(_ context.Context, location string) (Reader, error) {
	return os.Open(location)
}

// Create implements Store.
func (Disk) Create(_ context.Context, location string) (Writer, error) {
	return create(location)
}

func create(location string) (*diskWriter, error) {
	if err := makeFolder(filepath.Dir(location)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(location, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &diskWriter{file: file}, nil
}

type diskWriter struct {
	file             *os.File
	written, flushed int64
}

// writebackBytes is how much may wait in the page cache before the disk is told to start on it,
// which leaves little for the final sync to wait for.
const writebackBytes = 4 << 20

func (w *diskWriter) Write(data []byte) (int, error) {
	n, err := w.file.Write(data)
	if w.written += int64(n); w.written-w.flushed >= writebackBytes {
		StartWriteback(w.file, w.flushed, w.written-w.flushed)
		w.flushed = w.written
	}
	return n, err
}

func (w *diskWriter) Close() error {
	return errors.Join(w.file.Sync(), w.file.Close(), syncFolder(filepath.Dir(w.file.Name())))
}

func (w *diskWriter) Abort() { _ = w.file.Close() }

// Put implements Store.
func (Disk) Put(_ context.Context, location string, data []byte) error {
	return put(location, data, os.Rename)
}

// PutIfAbsent implements Store. A link, unlike a rename, fails when the name is taken.
func (Disk) PutIfAbsent(_ context.Context, location string, data []byte) error {
	return put(location, data, os.Link)
}

func put(location string, data []byte, publish func(from, to string) error) error {
	folder, name := Split(location)
	draft := Join(folder, "."+name+"."+rand.Text()+".tmp")
	file, err := create(draft)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft) }()
	_, err = file.Write(data)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	if err := publish(draft, location); err != nil {
		return err
	}
	return syncFolder(folder)
}

// Copy implements Store. io.Copy between files has the kernel reflink them where it can.
func (Disk) Copy(_ context.Context, from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = source.Close() }()
	copied, err := create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(copied.file, source)
	return errors.Join(err, copied.Close())
}

// Rename implements Store.
func (Disk) Rename(_ context.Context, from, to string) error {
	if err := makeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	// os.Rename refuses to replace even an empty folder.
	if err := syscall.Rename(from, to); err != nil {
		return fmt.Errorf("rename %s to %s: %w", from, to, err)
	}
	return syncFolder(filepath.Dir(to))
}

// Remove implements Store.
func (Disk) Remove(_ context.Context, location string) error { return os.RemoveAll(location) }

// makeFolder is os.MkdirAll with each new entry made durable.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return syncFolder(filepath.Dir(folder))
}

func syncFolder(folder string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	if err = file.Sync(); errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) {
		err = nil // some network file systems cannot sync a folder
	}
	return errors.Join(err, file.Close())
}

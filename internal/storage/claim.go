package storage

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"github.com/gofrs/flock"
)

// Claim makes a local folder and marks it as in use, until it is closed or the process dies. On a
// network file system, only this host may see the mark.
// An object store has no locks, so there it does nothing, and no folder is ever Abandoned.
func Claim(folder string) (io.Closer, error) {
	if Remote(folder) {
		return io.NopCloser(nil), nil
	}
	if err := makeFolder(folder); err != nil {
		return nil, err
	}
	lock := lockOf(folder)
	// A file system without locks refuses them to Abandoned too, which then spares the folder.
	locked, err := lock.TryLock()
	if _, gone := os.Stat(folder); gone != nil || err == nil && !locked {
		return nil, errors.Join(fmt.Errorf("another run is clearing up %s: try again", folder), lock.Close())
	}
	return lock, nil
}

func lockOf(folder string) *flock.Flock { return flock.New(folder, flock.SetFlag(os.O_RDONLY)) }

// Abandoned finds the folders whose location starts with prefix and whose claim has lapsed.
// It yields the rest of each one's name, holding the claim meanwhile.
func Abandoned(prefix string) iter.Seq[string] {
	return func(yield func(string) bool) {
		parent, start := Split(prefix)
		entries, _ := os.ReadDir(parent) // what cannot be listed cannot be proved abandoned
		for _, entry := range entries {
			rest, ok := strings.CutPrefix(entry.Name(), start)
			if !ok || !entry.IsDir() {
				continue
			}
			lock := lockOf(prefix + rest)
			locked, _ := lock.TryLock()
			more := !locked || yield(rest)
			_ = lock.Close()
			if !more {
				return
			}
		}
	}
}

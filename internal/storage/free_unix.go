//go:build unix

package storage

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// FreeBytes is the room on the disk that holds a location, or will hold it, if that can be known.
func FreeBytes(location string) (free int64, known bool) {
	if Remote(location) {
		return 0, false
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(location, &disk); absent(err) && location != filepath.Dir(location) {
		return FreeBytes(filepath.Dir(location))
	}
	return int64(disk.Bavail) * int64(disk.Bsize), disk.Blocks > 0 //nolint:unconvert // the types differ by system
}

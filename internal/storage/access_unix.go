//go:build unix

package storage

import (
	"io/fs"
	"os"
	"slices"
	"syscall"
)

const groupAndOthers = 0o077

type access struct {
	mode        fs.FileMode
	user, group int
}

func accessOf(location string) (access, error) {
	info, err := os.Stat(location)
	if err != nil {
		return access{}, err
	}
	owners := info.Sys().(*syscall.Stat_t)
	return access{info.Mode(), int(owners.Uid), int(owners.Gid)}, nil
}

// excess is the permissions of a that let in users whom the original keeps out.
func (a access) excess(original access) fs.FileMode {
	allowed := original.mode
	if a.group != original.group {
		others := original.mode & 0o007
		allowed = others<<3 | others
	}
	return a.mode &^ allowed & groupAndOthers
}

// OnePerAccess picks a local file for each different mode and owner among some.
func OnePerAccess(locations []string) (picked []string) {
	seen := map[access]bool{}
	for _, location := range locations {
		if a, err := accessOf(location); err == nil && !seen[a] {
			seen[a], picked = true, append(picked, location)
		}
	}
	return picked
}

// Restrict closes a new file or folder to the users that any of its originals is closed to. It heeds
// only what is on a local disk, since a store's access is set by bucket.
func Restrict(location string, originals ...string) error {
	if Remote(location) {
		return nil
	}
	own, err := accessOf(location)
	if err != nil {
		return err
	}
	var likes []access
	for _, original := range originals {
		if like, err := accessOf(original); err == nil { // a file that has gone fails the commit instead
			likes = append(likes, like)
		}
	}
	closed := slices.IndexFunc(likes, func(like access) bool { return own.excess(like) != 0 })
	if closed < 0 {
		return nil
	}
	// Those who could read the original must go on doing so, as far as this user may arrange it.
	if like := likes[closed]; os.Chown(location, like.user, like.group) == nil || os.Chown(location, -1, like.group) == nil {
		own.group = like.group
	}
	for _, like := range likes {
		own.mode &^= own.excess(like)
	}
	return os.Chmod(location, own.mode)
}

//go:build unix

package storage

import (
	"math/bits"
	"os"
	"syscall"
)

const groupAndOthers = 0o077

// Openness counts the permissions that a local file gives to others than its owner.
func Openness(location string) int {
	info, err := os.Stat(location)
	if err != nil {
		return 0
	}
	return bits.OnesCount32(uint32(info.Mode() & groupAndOthers))
}

// Restrict closes a new file or folder to the users that its original is closed to. It does
// nothing unless both are on a local disk, since a store's access is set by bucket.
func Restrict(location, original string) error {
	if Remote(location) || Remote(original) {
		return nil
	}
	like, err := os.Stat(original)
	if err != nil {
		return nil // a file that has gone fails the commit instead
	}
	own, err := os.Stat(location)
	if err != nil {
		return err
	}
	excess := own.Mode() &^ like.Mode() & groupAndOthers
	if excess == 0 {
		return nil
	}
	// Those who could read the original must go on doing so, as far as this user may arrange it.
	if owners := like.Sys().(*syscall.Stat_t); os.Chown(location, int(owners.Uid), int(owners.Gid)) != nil {
		_ = os.Chown(location, -1, int(owners.Gid))
	}
	return os.Chmod(location, own.Mode()&^excess)
}

//go:build !linux

package storage

import "os"

// StartWriteback does nothing on this system.
func StartWriteback(*os.File, int64, int64) {}

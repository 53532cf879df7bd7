package storage

import (
	"os"

	"golang.org/x/sys/unix"
)

// StartWriteback is only a hint: a failure to write shows when the file is synced.
func StartWriteback(file *os.File, offset, size int64) {
	_ = unix.SyncFileRange(int(file.Fd()), offset, size, unix.SYNC_FILE_RANGE_WRITE)
}

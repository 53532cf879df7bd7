package buffer

import (
	"os"
	"unsafe"

	"github.com/parquet-go/bitpack/unsafecast"
	"golang.org/x/sys/unix"
)

// preferHugePages spares a large buffer most page faults, and random reads of it most TLB misses.
func preferHugePages[T any](buffer []T) {
	const worthwhileBytes = 4 << 20
	if raw := unsafecast.Slice[byte](buffer); len(raw) >= worthwhileBytes {
		unaligned := -uintptr(unsafe.Pointer(&raw[0])) % uintptr(os.Getpagesize())
		_ = unix.Madvise(raw[unaligned:], unix.MADV_HUGEPAGE) // only advice
	}
}

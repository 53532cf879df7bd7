package apply

import "github.com/KimMachineGun/automemlimit/memlimit"

// Settings say how to write. Their zero values are the defaults.
type Settings struct {
	MemoryBytes int64
	Compression string
	SkipCheck   bool
}

// Memory is what the process may use: by default, half of what its machine or its container has.
// It is zero where that is unknown.
func (s Settings) Memory() int64 {
	if s.MemoryBytes != 0 {
		return s.MemoryBytes
	}
	bytes, _ := memlimit.FromSystem()
	if limit, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, limit)
	}
	return int64(bytes / 2)
}

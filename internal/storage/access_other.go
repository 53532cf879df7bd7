//go:build !unix

package storage

// Restrict does nothing on this system, where a file takes its access from its folder.
func Restrict(_, _ string) error { return nil }

// Openness is the same for all files on this system.
func Openness(string) int { return 0 }

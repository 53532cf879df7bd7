//go:build !unix

package storage

// Restrict does nothing on this system, where a file takes its access from its folder.
func Restrict(_, _ string) error { return nil }

//go:build !unix

package storage

// Restrict does nothing on this system, where a file takes its access from its folder.
func Restrict(string, ...string) error { return nil }

// OnePerAccess gives nothing on this system, where no file has an access of its own.
func OnePerAccess([]string) []string { return nil }

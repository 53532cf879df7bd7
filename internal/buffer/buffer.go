// Package buffer sizes slices whose old contents do not matter.
package buffer

// Large gives a slice n elements of any value. It is for buffers as long as a whole table.
func Large[T any](s []T, n int) []T {
	if cap(s) >= n {
		return s[:n]
	}
	s = make([]T, n)
	preferHugePages(s)
	return s
}

//go:build !linux

package buffer

func preferHugePages[T any]([]T) {}

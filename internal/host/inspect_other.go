//go:build !linux

package host

func memlockLimit() *int64 { return nil }

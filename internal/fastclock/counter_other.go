//go:build !amd64

package fastclock

func counter() func() uint64 { return nil }

//go:build !linux

package native

import (
	"errors"
	"runtime"
	"syscall"
)

func open(string) (uintptr, error) {
	return 0, errors.New("RDMA devices need Linux, and this is " + runtime.GOOS)
}

// No library opens here, so nothing below is reached.

func lookup(uintptr, string) uintptr { return 0 }

func call(uintptr, [6]uintptr) (uintptr, syscall.Errno) { return 0, syscall.ENOSYS }

// Caller makes the calls of a data path, for one goroutine at a time.
type Caller struct{}

func (*Caller) callScheduled(_, _, _, _ uintptr) int32 { return -int32(syscall.ENOSYS) }

//go:build linux && !cgo

package native

import (
	"runtime"
	"sync"
	"syscall"

	"github.com/ebitengine/purego"
)

func open(name string) (uintptr, error) {
	// dlerror is per thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlopen(name, purego.RTLD_NOW)
}

func lookup(handle uintptr, name string) uintptr {
	address, _ := purego.Dlsym(handle, name) // the caller words the failure
	return address
}

var errnoLocation = sync.OnceValue(func() uintptr { return lookup(purego.RTLD_DEFAULT, "__errno_location") })

// arguments keeps call from allocating: purego moves its arguments to the heap.
var arguments = sync.Pool{New: func() any { return new([6]uintptr) }}

// call reads errno itself, since purego does not return it on every platform.
func call(fn uintptr, args [6]uintptr) (uintptr, syscall.Errno) {
	held := arguments.Get().(*[6]uintptr)
	defer arguments.Put(held)
	*held = args

	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	location, _, _ := purego.SyscallN(errnoLocation())
	errno := At[int32](location)
	*errno = 0
	result, _, _ := purego.SyscallN(fn, held[:]...)
	return result, syscall.Errno(*errno)
}

// Caller makes the calls of a data path, for one goroutine at a time.
type Caller struct{ args [3]uintptr }

func (k *Caller) callScheduled(fn, a, b, c uintptr) int32 {
	k.args = [3]uintptr{a, b, c}
	result, _, _ := purego.SyscallN(fn, k.args[:]...)
	return int32(result)
}

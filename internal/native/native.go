// Package native calls C functions in shared libraries that are loaded at run
// time: through cgo where it is enabled, and through purego otherwise.
package native

import (
	"errors"
	"fmt"
	"sync"
	"syscall"
	"unsafe"

	"github.com/rdmactl/rdmactl/internal/native/direct"
)

// Library is a shared library that is loaded on first use and never unloaded.
type Library struct {
	handle func() (uintptr, error)
	name   string
}

// NewLibrary names a library as the dynamic linker knows it.
func NewLibrary(name string) *Library {
	return &Library{name: name, handle: sync.OnceValues(func() (uintptr, error) {
		if unsafe.Sizeof(uintptr(0)) != 8 {
			return 0, errors.New("RDMA devices need a 64-bit build")
		}
		return open(name)
	})}
}

// Load reports why the library cannot be loaded, if it cannot.
func (l *Library) Load() error {
	_, err := l.handle()
	return err
}

// Func is a function that is looked up on first use, so that a library that
// lacks it still serves those who never call it. Its methods take at most six
// integers or pointers, and differ in how the function reports failure.
type Func struct {
	name    string
	address func() (uintptr, error)
}

// Func names a function of the library.
func (l *Library) Func(name string) *Func {
	return &Func{name: name, address: sync.OnceValues(func() (uintptr, error) {
		handle, err := l.handle()
		if err != nil {
			return 0, err
		}
		if address := lookup(handle, name); address != 0 {
			return address, nil
		}
		return 0, fmt.Errorf("%s has no function %s", l.name, name)
	})}
}

// Exists reports whether the library has the function.
func (f *Func) Exists() bool {
	_, err := f.address()
	return err == nil
}

func (f *Func) invoke(args []uintptr) (uintptr, syscall.Errno, error) {
	address, err := f.address()
	if err != nil {
		return 0, 0, err
	}
	var padded [6]uintptr
	copy(padded[:len(args)], args)
	result, errno := call(address, padded)
	return result, errno, nil
}

// New calls a function that returns a pointer, or NULL with errno set.
//
//go:uintptrescapes
func (f *Func) New(args ...uintptr) (uintptr, error) {
	result, errno, err := f.invoke(args)
	if err == nil && result == 0 {
		err = f.failure(errno)
	}
	return result, err
}

// Do calls a function that returns 0 for success. Functions and providers
// differ on failure: the error number, its negative, or -1 with errno set.
//
//go:uintptrescapes
func (f *Func) Do(args ...uintptr) error {
	result, errno, err := f.invoke(args)
	switch status := int32(result); {
	case err != nil || status == 0:
		return err
	case status == -1:
		return f.failure(errno)
	default:
		return f.failure(Errno(status))
	}
}

// Try calls a function and reports whether it returned 0. Its arguments are
// fixed so that it does not allocate; pad them with zeros.
//
//go:uintptrescapes
func (f *Func) Try(a, b, c uintptr) bool {
	result, _, err := f.invoke([]uintptr{a, b, c})
	return err == nil && int32(result) == 0
}

// Void is Try for a function that returns nothing.
//
//go:uintptrescapes
func (f *Func) Void(a, b uintptr) { f.Try(a, b, 0) }

func (f *Func) failure(errno syscall.Errno) error {
	if errno == 0 {
		return fmt.Errorf("%s failed and gave no reason", f.name)
	}
	return fmt.Errorf("%s: %w", f.name, errno)
}

// Call calls the function at fn, which returns an int soon and does not call Go. It does not allocate.
func (k *Caller) Call(fn, a, b, c uintptr) int32 {
	if direct.Available {
		return direct.Call(fn, a, b, c)
	}
	return k.callScheduled(fn, a, b, c)
}

// Errno is the error number in a status of either sign.
func Errno(status int32) syscall.Errno { return syscall.Errno(max(status, -status)) }

// At views the C memory at address as a T.
func At[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// Address is the address of memory that does not move: C's, or a mapping.
func Address[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

//go:build linux && cgo

package native

/*
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef uintptr_t word;

// dlerror is per thread, so it has to be read in the same call.
static word rdmactl_open(const char *name, char *reason, size_t size) {
	void *handle = dlopen(name, RTLD_NOW);
	if (!handle)
		snprintf(reason, size, "%s", dlerror());
	return (word)handle;
}

static word rdmactl_lookup(word handle, const char *name) {
	return (word)dlsym((void *)handle, name);
}

static word rdmactl_call6(word fn, word a, word b, word c, word d, word e, word f) {
	return ((word (*)(word, word, word, word, word, word))fn)(a, b, c, d, e, f);
}

static int rdmactl_call3(word fn, word a, word b, word c) {
	return ((int (*)(word, word, word))fn)(a, b, c);
}
*/
import "C"

import (
	"errors"
	"syscall"
	"unsafe"
)

func open(name string) (uintptr, error) {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	var reason [512]C.char
	handle := C.rdmactl_open(cName, &reason[0], C.size_t(len(reason)))
	if handle == 0 {
		return 0, errors.New(C.GoString(&reason[0]))
	}
	return uintptr(handle), nil
}

func lookup(handle uintptr, name string) uintptr {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	return uintptr(C.rdmactl_lookup(C.word(handle), cName))
}

func call(fn uintptr, a [6]uintptr) (uintptr, syscall.Errno) {
	result, err := C.rdmactl_call6(C.word(fn), C.word(a[0]), C.word(a[1]), C.word(a[2]), C.word(a[3]), C.word(a[4]), C.word(a[5]))
	errno, _ := err.(syscall.Errno) //nolint:errorlint // cgo returns a bare Errno, and errors.As would allocate
	return uintptr(result), errno
}

// Caller makes the calls of a data path, for one goroutine at a time.
type Caller struct{}

func (*Caller) callScheduled(fn, a, b, c uintptr) int32 {
	return int32(C.rdmactl_call3(C.word(fn), C.word(a), C.word(b), C.word(c)))
}

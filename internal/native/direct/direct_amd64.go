//go:build linux && !go1.27

package direct

import "unsafe"

// Available says that this build has Call.
const Available = true

// Call calls the C function at fn, which returns an int.
func Call(fn, a, b, c uintptr) int32 {
	words := [...]uintptr{fn, a, b, c}
	return asmcgocall(spread, unsafe.Pointer(&words))
}

// asmcgocall is how the runtime makes its own short calls into C: it moves to the thread's
// system stack and back. It is no public API, so each release of Go is tested before
// the build constraint lets it in.
//
//go:linkname asmcgocall runtime.asmcgocall
//go:noescape
func asmcgocall(fn uintptr, arg unsafe.Pointer) int32

// spread is the address of a C function that takes Call's words, and makes the call that they describe.
var spread uintptr

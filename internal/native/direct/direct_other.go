//go:build !linux || !amd64 || go1.27

package direct

// Available says that this build has Call.
const Available = false

// Call must not be called.
func Call(_, _, _, _ uintptr) int32 { panic("this build has no direct calls into C") }

// Package direct calls a C function without telling Go's scheduler, which is most of the
// cost of a call through cgo or purego.
//
// The function runs on the thread's own C stack, as it does through those. But the goroutine
// keeps its processor, and a garbage collection waits for the return. So the function must
// not sleep for long, and must not call Go. Posting, polling and arming do neither.
package direct

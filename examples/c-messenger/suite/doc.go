// Package suite builds the C messenger with each of its bugs, and runs them all from one
// spec that says nothing of them.
//
//	go test -tags vm ./examples/c-messenger/suite
package suite

//go:build !linux

package lab

import "errors"

var errNoRXE = errors.New("only Linux has Soft-RoCE")

// WakeWhenOrphaned does nothing where no agent can run.
func WakeWhenOrphaned() {}

func addRXE(string, string) (uint32, error) { return 0, errNoRXE }
func removeRXE(string) error                { return errNoRXE }
func hasRXE(createdRXE) (bool, error)       { return false, errNoRXE }

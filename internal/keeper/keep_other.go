//go:build !linux

package keeper

import (
	"errors"
	"syscall"
)

func keep(Command, string, <-chan syscall.Signal) (Outcome, error) {
	return Outcome{}, errors.New("programs run only on Linux")
}

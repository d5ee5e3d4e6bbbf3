package runner

import (
	"context"
	"io"

	"github.com/rdmactl/rdmactl/internal/guest"
)

// GuestCommand is a command to run in a throwaway guest that has Soft-RoCE.
type GuestCommand struct {
	Devices        int
	Args           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// MaxGuestDevices is the most devices that one guest can have.
const MaxGuestDevices = guest.MaxDevices

// Run boots the guest and returns the command's exit status. An error means that
// the guest failed, or that ctx ended.
func (c GuestCommand) Run(ctx context.Context) (int, error) {
	return guest.Run(ctx, guest.Options{Devices: c.Devices, Log: c.Stderr}, c.Args, c.Stdin, c.Stdout, c.Stderr)
}

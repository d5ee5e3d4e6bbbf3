package host

import (
	"errors"
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestStdinWaitsInTheRuntimesPoller(t *testing.T) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	socket := os.NewFile(uintptr(ends[0]), "stdin")
	defer socket.Close()
	defer unix.Close(ends[1])

	in, err := pollable(socket)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	// Only a file in the poller takes a deadline.
	if err := in.SetReadDeadline(time.Now().Add(time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if _, err := in.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("an empty socket gave %v", err)
	}
}

func TestOtherStdinIsLeftAlone(t *testing.T) {
	device, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer device.Close()
	if in, err := pollable(device); in != device || err != nil {
		t.Errorf("got %v, %v", in, err)
	}
}

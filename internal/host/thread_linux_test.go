package host

import (
	"runtime"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestRequestsLetASleepingThreadSleep(t *testing.T) {
	d, err := (&process{epoch: time.Now()}).drive(&poller{cpu: anyCPU})
	if err != nil {
		t.Fatal(err)
	}
	defer d.stop()

	// A request that runs on this thread did not wake the poller's.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ours, ranOn := unix.Gettid(), 0
	for deadline := time.Now().Add(10 * time.Second); ranOn != ours; {
		if time.Now().After(deadline) {
			t.Fatal("every request ran on the poller's thread")
		}
		d.wake()
		time.Sleep(time.Millisecond)
		d.do(func() { ranOn = unix.Gettid() })
	}
}

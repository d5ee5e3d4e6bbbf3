package host

import (
	"runtime"
	"sync"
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

func TestYieldingKeepsThePinAndLeavesNoOtherThreadPinned(t *testing.T) {
	var pool unix.CPUSet
	if err := unix.SchedGetaffinity(0, &pool); err != nil {
		t.Fatal(err)
	}
	cpu := 0
	for !pool.IsSet(cpu) {
		cpu++
	}
	var all sync.WaitGroup
	all.Go(func() {
		s, err := takeSeat(func() error { return pin(cpu) })
		for i := 0; i < 200 && err == nil; i++ {
			all.Go(func() { // it is next on the processor that is about to yield
				var has unix.CPUSet
				if _ = unix.SchedGetaffinity(0, &has); has != pool {
					t.Errorf("another goroutine ran on %d CPUs of %d", has.Count(), pool.Count())
				}
			})
			s.yield()
			var has unix.CPUSet
			if err = unix.SchedGetaffinity(0, &has); has.Count() != 1 || !has.IsSet(cpu) {
				t.Errorf("after a yield the poller has %d CPUs", has.Count())
			}
		}
		if err != nil {
			t.Error(err)
		}
	})
	all.Wait()
}

package host

import (
	"runtime"
	"time"
	_ "unsafe" // for linkname

	"golang.org/x/sys/unix"
)

// yieldEvery is just under the time after which Go preempts a goroutine. That would cost
// a poller a signal, and a sleep until another thread has handed it its processor back.
const yieldEvery = 8 * time.Millisecond

// seat is the CPUs of a goroutine that is locked to its thread.
type seat struct {
	own, pool unix.CPUSet // pool is those of every other thread
}

// takeSeat locks the calling goroutine to its thread, and has place choose that thread's CPUs.
func takeSeat(place func() error) (s seat, err error) {
	runtime.LockOSThread() // it ends locked: a pinned thread must not go back to the pool
	// These fail only with more CPUs than a set holds. The sets are then both empty.
	_ = unix.SchedGetaffinity(0, &s.pool)
	err = place()
	_ = unix.SchedGetaffinity(0, &s.own)
	return s, err
}

// yield starts a new time slice, and wakes no thread. A locked goroutine can only yield by way
// of another thread, so it lets go of its own meanwhile. It almost always gets the same one back.
func (s *seat) yield() {
	s.moveTo(&s.pool)
	runtime.UnlockOSThread()
	goyield()
	runtime.LockOSThread()
	s.moveTo(&s.own)
}

func (s *seat) moveTo(cpus *unix.CPUSet) {
	if s.own != s.pool {
		_ = unix.SchedSetaffinity(0, cpus) // the thread has had both sets before
	}
}

// goyield is runtime.Gosched, but does not wake an idle thread to look for work. Go promises to keep it.
//
//go:linkname goyield runtime.goyield
func goyield()

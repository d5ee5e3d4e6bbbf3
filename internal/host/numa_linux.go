package host

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// confine keeps the calling thread to those of some CPUs that it may use. It is only a
// preference: with none of them, the thread runs where it did.
func confine(cpus []int) {
	var allowed, wanted unix.CPUSet
	if len(cpus) == 0 || unix.SchedGetaffinity(0, &allowed) != nil {
		return
	}
	for _, cpu := range cpus {
		if allowed.IsSet(cpu) {
			wanted.Set(cpu)
		}
	}
	_ = unix.SchedSetaffinity(0, &wanted) // it refuses an empty set
}

// runNear runs f on some CPUs, so that the kernel takes from their node the memory that f touches first.
func runNear(cpus []int, f func()) {
	if len(cpus) == 0 {
		f()
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // for good: a confined thread must not go back to the pool
		confine(cpus)
		f()
	}()
	<-done
}

package host

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/fastclock"
	"github.com/rdmactl/rdmactl/msgr"
)

// thread drives a poller on a thread of its own. It sleeps in epoll on the CQs'
// event channels, on a timer, and on a doorbell that other goroutines ring.
type thread struct {
	poller *poller
	now    func() time.Duration

	epoll, timer int
	timerAt      time.Duration
	events       []unix.EpollEvent

	bellMu sync.Mutex // so that nobody rings a closed descriptor
	bell   int        // -1 once closed

	awake     sync.Mutex // the thread holds it, but for its sleeps
	requests  chan func()
	attention atomic.Bool // a request waits
	woken     atomic.Bool
	stopping  bool
	done      chan struct{}
}

func (p *process) drive(poller *poller) (driver, error) {
	t := &thread{
		poller: poller, now: p.now, epoll: -1, timer: -1, bell: -1, timerAt: msgr.Never,
		requests: make(chan func(), 1), done: make(chan struct{}),
	}
	// A spinning poller keeps its processor, and the control plane needs one too.
	if pollers := int(runningPollers.Add(1)); runtime.GOMAXPROCS(0) <= pollers {
		runtime.GOMAXPROCS(pollers + 1)
	}
	started := make(chan error)
	go func() {
		defer close(t.done)
		defer runningPollers.Add(-1)
		defer t.closeDescriptors()
		seat, err := takeSeat(func() error {
			if poller.cpu == anyCPU {
				confine(poller.near)
			}
			return pin(poller.cpu)
		})
		err = errors.Join(err, t.openDescriptors())
		if started <- err; err == nil {
			t.run(&seat)
		}
	}()
	return t, <-started
}

var runningPollers atomic.Int32

func pin(cpu int) error {
	if cpu == anyCPU {
		return nil
	}
	var set unix.CPUSet
	set.Set(cpu)
	if err := unix.SchedSetaffinity(0, &set); err != nil {
		return fmt.Errorf("cpus: a poller cannot be pinned to CPU %d, which is absent or not allowed here: %w", cpu, err)
	}
	return nil
}

func (t *thread) openDescriptors() (err error) {
	if t.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return fmt.Errorf("epoll_create1: %w", err)
	}
	// Unlike epoll's own timeout, a timerfd is exact to the nanosecond.
	if t.timer, err = unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK); err != nil {
		return fmt.Errorf("timerfd_create: %w", err)
	}
	if t.bell, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return fmt.Errorf("eventfd: %w", err)
	}
	fds := []int{t.timer, t.bell}
	for _, traffic := range t.poller.traffic {
		fds = append(fds, traffic.Endpoint.FDs()...)
	}
	for _, fd := range fds {
		// Edge-triggered, so that an event which a halted traffic never takes
		// does not keep the thread awake.
		event := unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET, Fd: int32(fd)}
		if err := unix.EpollCtl(t.epoll, unix.EPOLL_CTL_ADD, fd, &event); err != nil {
			return fmt.Errorf("epoll_ctl: %w", err)
		}
	}
	t.events = make([]unix.EpollEvent, len(fds))
	return nil
}

func (t *thread) closeDescriptors() {
	t.bellMu.Lock()
	defer t.bellMu.Unlock()
	for _, fd := range []int{t.epoll, t.timer, t.bell} {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
	t.bell = -1
}

func (t *thread) run(seat *seat) {
	t.awake.Lock()
	defer t.awake.Unlock()
	clock := fastclock.New(t.now)
	if len(t.poller.traffic) == 1 {
		t.poller.traffic[0].Clock = &clock
	}
	yieldAt := t.now() + yieldEvery
	for !t.stopping {
		now := clock.Now()
		wait := t.poller.step(now)
		t.serve()
		switch {
		case wait.For == msgr.ForEvent:
			t.sleep(wait.Until)
			yieldAt = t.now() + yieldEvery // or each message of a slow flow would wait for a yield
		case now >= yieldAt:
			seat.yield()
			yieldAt = now + yieldEvery
		}
	}
}

// serve runs a waiting request.
func (t *thread) serve() {
	if t.attention.Load() {
		t.runRequest()
	}
}

func (t *thread) runRequest() {
	t.attention.Store(false)
	(<-t.requests)()
}

// sleep returns when there is a reason to step. A request is not one, since a
// step polls, and that would cure a lost wake-up instead of showing it.
func (t *thread) sleep(until time.Duration) {
	for !t.stopping && !t.woken.Swap(false) {
		left := until - t.now()
		if left <= 0 {
			return
		}
		// An earlier setting is left to expire, which saves a call for each sleep.
		if until < t.timerAt {
			t.timerAt = until
			_ = unix.TimerfdSettime(t.timer, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}, nil)
		}
		t.awake.Unlock()
		n, _ := unix.EpollWait(t.epoll, t.events, -1) // it fails only when a signal interrupts it
		t.awake.Lock()
		raised := false
		for _, event := range t.events[:max(n, 0)] {
			switch int(event.Fd) {
			case t.timer:
				t.timerAt = msgr.Never
			case t.bell:
			default:
				raised = true
			}
		}
		if t.serve(); raised {
			return
		}
	}
}

func (t *thread) ring() {
	t.bellMu.Lock()
	defer t.bellMu.Unlock()
	if t.bell >= 0 {
		var one [8]byte
		binary.NativeEndian.PutUint64(one[:], 1)
		_, _ = unix.Write(t.bell, one[:]) // every write is an edge, and the count cannot fill
	}
}

func (t *thread) wake() {
	t.woken.Store(true)
	t.ring()
}

// do is called from one goroutine at a time. It lets a sleeping thread sleep, since
// each new wait in the kernel wakes the runtime's monitor some fifty times.
func (t *thread) do(f func()) {
	if t.awake.TryLock() {
		defer t.awake.Unlock()
		f()
		return
	}
	ran := make(chan struct{})
	t.requests <- func() {
		f()
		close(ran)
	}
	t.attention.Store(true)
	t.ring()
	<-ran
}

func (t *thread) stop() {
	t.do(func() { t.stopping = true })
	t.ring()
	<-t.done
}

// Package observe watches the verbs calls of a program that knows nothing of rdmactl.
//
// A small C library (c/, built into lib/) is preloaded into the program, and keeps a
// ledger in memory that it shares with the agent. This package makes that memory, gives
// the library its orders, and reads the ledger whether the program runs, hangs or is dead.
// Package diagnose explains what it reads.
package observe

//go:generate c/build.sh x86_64-linux-gnu-gcc lib/linux-amd64.so -s
//go:generate c/build.sh aarch64-linux-gnu-gcc lib/linux-arm64.so -s

import (
	"embed"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

//go:embed lib/*.so
var libraries embed.FS

// Orders are what the library is told before the program starts.
type Orders struct {
	Strict bool
	// MayBreak says that a fault may break the program's queue pairs.
	MayBreak    bool
	Disturbance Disturbance
}

// Disturbance has the library pause a program where races need it, as a scheduler or a
// device could. The zero value does nothing.
type Disturbance struct {
	Seed    uint64
	Windows Windows
	Pause   time.Duration
	Odds    int // one call in so many is disturbed
}

// Windows is a set of places to disturb.
type Windows uint8

// The windows.
const (
	BeforeArm    Windows = 1 << iota // between a poll and the arming of its CQ
	BeforeRepost                     // between a receive's completion and its next post
	LatePoll                         // before a poll
	ShortPoll                        // a poll gives one completion, as if the rest came just after it
)

// Faults are what the library is told to do while the program runs.
type Faults struct {
	Broken          bool
	CompletionDelay time.Duration
	FailAt          FailAt
}

// FailAt has, for each call, which of its uses is to fail, from 1. It is 0 for none.
type FailAt [calls]int64

// Ledger is the memory that the agent shares with one program and its children.
// Any goroutine may use it.
type Ledger struct {
	library, memory *os.File

	mu     sync.Mutex
	shared *ledger // nil once closed
	mapped []byte
	polled []pollHistory // by CQ
	names  symbols
}

// New makes a ledger, and the library's file. Neither is on a file system, so none
// needs room, or leave to run code, or to be cleaned up.
func New(orders Orders) (*Ledger, error) {
	code, err := libraries.ReadFile("lib/" + runtime.GOOS + "-" + runtime.GOARCH + ".so")
	if err != nil {
		return nil, fmt.Errorf("programs cannot be observed on %s/%s", runtime.GOOS, runtime.GOARCH)
	}
	return newLedger(code, orders)
}

func newLedger(code []byte, orders Orders) (_ *Ledger, err error) {
	l := new(Ledger)
	defer func() {
		if err != nil {
			err = errors.Join(fmt.Errorf("setting up the observer: %w", err), l.Close())
		}
	}()
	if l.library, err = memoryFile("rdmactl-observer.so"); err != nil {
		return nil, err
	}
	if _, err = l.library.Write(code); err != nil {
		return nil, err
	}
	const size = int(unsafe.Sizeof(ledger{})) // only the pages that are used take memory
	if l.memory, err = memoryFile("rdmactl-ledger"); err != nil {
		return nil, err
	}
	if err = l.memory.Truncate(int64(size)); err != nil {
		return nil, err
	}
	if l.mapped, err = unix.Mmap(int(l.memory.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
		return nil, err
	}

	l.shared = (*ledger)(unsafe.Pointer(&l.mapped[0]))
	l.shared.size = word(size)
	o, d := &l.shared.orders, orders.Disturbance
	o.strict, o.mayBreak = flag(orders.Strict), flag(orders.MayBreak)
	o.seed, o.windows, o.pauseNS, o.odds = d.Seed, word(d.Windows), word(d.Pause), word(max(1, d.Odds))
	return l, nil
}

func flag(set bool) word {
	if set {
		return 1
	}
	return 0
}

// Environment adds to a program's variables, which override the agent's own, those
// that load the library.
func (l *Ledger) Environment(env []string) []string {
	path := func(f *os.File) string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), f.Fd()) }
	before := func(name, ours string) string {
		theirs := os.Getenv(name)
		for _, entry := range env {
			if value, found := strings.CutPrefix(entry, name+"="); found {
				theirs = value
			}
		}
		return name + "=" + strings.TrimSuffix(ours+":"+theirs, ":")
	}
	// A program that is built with AddressSanitizer refuses to start behind a preloaded library.
	return append(slices.Clip(env), "RDMACTL_LEDGER="+path(l.memory), before("LD_PRELOAD", path(l.library)), before("ASAN_OPTIONS", "verify_asan_link_order=0"))
}

// Impose puts the faults that are in force into effect.
func (l *Ledger) Impose(f Faults) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shared == nil {
		return
	}
	o := &l.shared.orders
	atomic.StoreUint64(&o.broken, flag(f.Broken))
	atomic.StoreUint64(&o.completionDelayNS, word(f.CompletionDelay))
	for call, nth := range f.FailAt {
		if o.failAt[call] != word(nth) {
			atomic.StoreUint64(&l.shared.counted[call], 0)
			atomic.StoreUint64(&o.failAt[call], word(nth))
		}
	}
}

// Close frees the memory. The program's own mapping of it stays good.
func (l *Ledger) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	var errs []error
	if l.mapped != nil {
		errs = append(errs, unix.Munmap(l.mapped))
	}
	for _, f := range []*os.File{l.library, l.memory} {
		if f != nil {
			errs = append(errs, f.Close())
		}
	}
	l.shared, l.mapped = nil, nil
	return errors.Join(errs...)
}

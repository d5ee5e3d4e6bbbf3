package host

import (
	"sync"

	"github.com/rdmactl/rdmactl/internal/trace"
)

// traceLimit bounds the lines that wait for the controller. Past it the log is
// left to fill, and counts what it drops.
const traceLimit = 64 << 20

// traceBuffer holds a log's lines until the controller takes them.
type traceBuffer struct {
	host  string
	log   *trace.Log
	mu    sync.Mutex
	lines []byte
}

func (b *traceBuffer) drain() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.lines) < traceLimit {
		b.lines = b.log.Drain(b.lines, b.host)
	}
}

func (b *traceBuffer) take() []byte {
	b.mu.Lock()
	defer b.mu.Unlock()
	taken := b.log.Drain(b.lines, b.host)
	b.lines = nil
	return taken
}

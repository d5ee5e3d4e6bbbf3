package guest

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// console keeps the end of what QEMU and the guest's kernel print.
type console struct {
	mu   sync.Mutex
	tail []byte
}

func (c *console) Write(b []byte) (int, error) {
	const keep = 64 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tail = append(c.tail, b...)
	c.tail = c.tail[max(len(c.tail)-keep, 0):]
	return len(b), nil
}

// dumpLine matches the registers and stack frames that bury the cause of a kernel panic.
var dumpLine = regexp.MustCompile(`^\[[ \d.]+\] ( |R[A-Z\d]{2}: [0-9a-f]{16}|RSP: |[CFG]S: |[CD]R\d: |Code: |Call Trace:|Hardware name: )`)

// lastWords quotes the lines most likely to explain a failure, in a form that continues an error message.
func (c *console) lastWords() string {
	const edge = 12 // of a long story, the beginning has the cause and the end has the outcome
	c.mu.Lock()
	lines := strings.FieldsFunc(string(c.tail), func(r rune) bool { return r == '\n' || r == '\r' })
	c.mu.Unlock()
	lines = slices.DeleteFunc(lines, dumpLine.MatchString)
	if len(lines) == 0 {
		return "; its console is empty"
	}
	if len(lines) > 2*edge {
		lines = slices.Replace(lines, edge, len(lines)-edge, "...")
	}
	return "; its console says:\n  " + strings.Join(lines, "\n  ")
}

package report

import (
	"fmt"
	"io"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/termtext"
)

// ProgressLine shows the case, its rate and the time left.
type ProgressLine struct {
	Out       io.Writer
	Simulated bool
	// Width gives the columns of the terminal, on which the line is redrawn in place.
	// If it is nil, each Show writes a plain line.
	Width func() int

	drawn bool
}

const eraseLine = "\r\x1b[K"

// Show writes the line.
func (l *ProgressLine) Show(p apply.Progress) {
	state := quantity.FormatBitRate(p.ThroughputBPS)
	switch {
	case p.WarmingUp:
		state = "warming up"
	case p.Unmeasured:
		state = "running"
	case l.Simulated:
		state += " simulated"
	}
	if p.Left > 0 {
		state += ", about " + quantity.FormatDuration(max(p.Left.Round(time.Second), time.Second)) + " left"
	}
	p.Case = termtext.Line(p.Case)
	count := fmt.Sprintf("[%d/%d] ", p.Run, p.Runs)
	if l.Width == nil {
		fmt.Fprintf(l.Out, "%s%s: %s\n", count, p.Case, state)
		return
	}
	// A line that wrapped could not be erased. The name gives way first.
	width := l.Width() - 1
	name := text.Snip(p.Case, max(width-len(count+": "+state), 2), "~")
	fmt.Fprint(l.Out, eraseLine+text.Trim(count+name+": "+state, width))
	l.drawn = true
}

// Clear makes way for other output.
func (l *ProgressLine) Clear() {
	if l.drawn {
		fmt.Fprint(l.Out, eraseLine)
		l.drawn = false
	}
}

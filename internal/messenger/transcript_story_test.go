package messenger

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// story is the events of one command. They have no times, sequence numbers or
// totals, which would make one change show in every later line.
type story struct{ events []string }

func (s *story) add(event string) { s.events = append(s.events, event) }

// take empties the story, and gives it with a line for each run of equal events.
func (s *story) take() string {
	var text strings.Builder
	for len(s.events) > 0 {
		run := 1
		for run < len(s.events) && s.events[run] == s.events[0] {
			run++
		}
		text.WriteString(s.events[0])
		if run > 1 {
			fmt.Fprintf(&text, " (x%d)", run)
		}
		text.WriteByte('\n')
		s.events = s.events[run:]
	}
	return text.String()
}

// narrator adds one end's events to a story.
type narrator struct {
	story *story
	name  string
}

func (n narrator) tell(event string) { n.story.add(n.name + " " + event) }

func describeSend(length uint32, imm verbs.Immediate) string {
	switch value := immediateValue(imm); {
	case length > 0 && value > 0:
		return fmt.Sprintf("data, %d bytes, grant %d", length, value)
	case length > 0:
		return fmt.Sprintf("data, %d bytes", length)
	case value&ringReportFlag != 0:
		return fmt.Sprintf("ring report, %d bytes free", value&^ringReportFlag)
	default:
		return fmt.Sprintf("update, grant %d", value)
	}
}

func describeFragment(f *Fragment) string {
	if len(f.Data) == f.Length {
		return "a message"
	}
	return fmt.Sprintf("bytes %d-%d of %d", f.Offset, f.Offset+len(f.Data), f.Length)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// ledgerLine has columns of fixed width, so that a change at one end leaves the other's line alone.
func ledgerLine(name string, l msgr.Ledger) string {
	line := fmt.Sprintf("  %s | credits %2d owes %2d | queued %2d waits %-10s | sends %2d/%d | receives %2d held %2d",
		name, l.Credits.Held, l.Credits.Owed, l.Queued, cmp.Or(l.Waiting, "-"),
		l.SendsInFlight, l.SendSlots, l.ReceivesPosted, l.ReceivesHeld)
	if l.RingSize > 0 {
		line += fmt.Sprintf(" | ring %3d/%d", l.RingUsed, l.RingSize)
	}
	return line + "\n"
}

package explore

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/msgr"
)

// schedule is one way to run a case on the simulator: how its timing is disturbed,
// and how much of the case is kept.
type schedule struct {
	seed          uint64
	jitter, pause time.Duration
	batch         int        // completions per poll; 0 for the spec's
	shares        []kept     // by traffic
	faults        []bool     // whether each is kept
	breaks        []breakage // in order
	lostNotes     []int      // of those that reconnecting ends send, counted from 1
}

// kept is what a schedule keeps of one traffic.
type kept struct {
	connections int   // the first so many; 0 leaves the traffic out
	messages    int64 // per flow; 0 to run for the case's duration
}

// drawSchedule is the whole case, under the disturbance that a seed stands for. Breaks
// fall within the given number of steps.
func drawSchedule(p *plan.Plan, c *plan.Case, seed uint64, steps int) schedule {
	// A delay must stay far below the timeouts, or it would be a fault.
	longest := c.StallAfter / 100
	s := schedule{seed: seed, faults: slices.Repeat([]bool{true}, len(c.Faults))}
	for _, t := range c.Traffic {
		s.shares = append(s.shares, kept{len(t.Connections), t.Messages})
		for _, end := range []plan.End{t.Connections[0].From, t.Connections[0].To} {
			if timeout := end.Settings.QP.AckTimeout.Duration(); timeout > 0 {
				longest = min(longest, timeout/16)
			}
		}
	}
	random, hop := rand.New(rand.NewPCG(seed, 0)), max(p.Lab.Latency, time.Microsecond)
	s.jitter = min(longest, oneOf(random, 0, hop/4, hop, 4*hop, 16*hop))
	s.pause = min(longest, oneOf(random, 0, hop, 4*hop, 16*hop, 64*hop))
	s.batch = oneOf(random, 0, 0, 1, 2, 3, 8)
	s.drawBreaks(random, c, steps)
	return s
}

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (s schedule) clone() schedule {
	s.shares, s.faults = slices.Clone(s.shares), slices.Clone(s.faults)
	s.breaks, s.lostNotes = slices.Clone(s.breaks), slices.Clone(s.lostNotes)
	return s
}

// cut is the case that the schedule runs.
func (s schedule) cut(whole *plan.Case) *plan.Case {
	c := *whole
	c.Traffic, c.Faults, c.KeepGoing = nil, nil, false // a schedule ends at its first failure
	for i, share := range s.shares {
		if share.connections == 0 {
			continue
		}
		t := whole.Traffic[i]
		t.Messages, t.Connections = share.messages, slices.Clone(t.Connections[:share.connections])
		for j := range t.Connections {
			conn := &t.Connections[j]
			conn.From.Settings, conn.To.Settings = s.tune(*conn.From.Settings), s.tune(*conn.To.Settings)
		}
		c.Traffic = append(c.Traffic, t)
	}
	for i, keep := range s.faults {
		if keep {
			c.Faults = append(c.Faults, whole.Faults[i])
		}
	}
	return &c
}

func (s schedule) tune(settings msgr.Settings) *msgr.Settings {
	if s.batch > 0 {
		settings.Polling.Batch = s.batch
	}
	if rules.PreventsRNR(settings.FlowControl.Policy) {
		settings.QP.RNRRetry = 0 // a retry would hide a broken promise
	}
	return &settings
}

// String is what parseSchedule reads, such as
// "seed=7,jitter=1000,pause=0,batch=1,traffic=1x3,traffic=0x50,fault=false,break=0.0.to@17,lose=2".
func (s schedule) String() string {
	text := fmt.Sprintf("seed=%d,jitter=%d,pause=%d,batch=%d", s.seed, s.jitter, s.pause, s.batch)
	for _, share := range s.shares {
		text += fmt.Sprintf(",traffic=%dx%d", share.connections, share.messages)
	}
	for _, keep := range s.faults {
		text += ",fault=" + strconv.FormatBool(keep)
	}
	for _, b := range s.breaks {
		text += ",break=" + b.String()
	}
	for _, note := range s.lostNotes {
		text += ",lose=" + strconv.Itoa(note)
	}
	return text
}

func parseSchedule(text string, c *plan.Case) (s schedule, err error) {
	for field := range strings.SplitSeq(text, ",") {
		switch name, value, _ := strings.Cut(field, "="); name {
		case "seed":
			_, err = fmt.Sscan(value, &s.seed)
		case "jitter":
			_, err = fmt.Sscan(value, &s.jitter)
		case "pause":
			_, err = fmt.Sscan(value, &s.pause)
		case "batch":
			_, err = fmt.Sscan(value, &s.batch)
		case "traffic":
			var share kept
			_, err = fmt.Sscanf(value, "%dx%d", &share.connections, &share.messages)
			s.shares = append(s.shares, share)
		case "fault":
			s.faults = append(s.faults, value == "true")
		case "break":
			var b breakage
			b, err = parseBreakage(value)
			s.breaks = append(s.breaks, b)
		case "lose":
			var note int
			note, err = strconv.Atoi(value)
			s.lostNotes = append(s.lostNotes, note)
		}
		if err != nil {
			break
		}
	}
	if err != nil || s.String() != text {
		return s, fmt.Errorf("%q is not a schedule that explore printed", text)
	}
	if err := s.fits(c); err != nil {
		return s, fmt.Errorf("the schedule %q does not fit the case %s: %w", text, c.Name, err)
	}
	return s, nil
}

func (s schedule) fits(c *plan.Case) error {
	switch {
	case len(s.shares) != len(c.Traffic) || len(s.faults) != len(c.Faults):
		return fmt.Errorf("it has %d traffic and %d faults, and the case has %d and %d", len(s.shares), len(s.faults), len(c.Traffic), len(c.Faults))
	case min(s.jitter, s.pause) < 0 || max(s.jitter, s.pause) > c.StallAfter:
		return errors.New("jitter and pause must be from 0 to stall_after")
	case s.batch < 0 || s.batch > rules.MaxBatch:
		return fmt.Errorf("batch must be from 0 to %d", rules.MaxBatch)
	case !slices.ContainsFunc(s.shares, func(k kept) bool { return k.connections > 0 }):
		return errors.New("it keeps no traffic")
	}
	for i, share := range s.shares {
		t := &c.Traffic[i]
		if share.connections < 0 || share.connections > len(t.Connections) || share.messages < 0 || share.messages == 0 && c.Duration == 0 {
			return fmt.Errorf("the traffic %q cannot have %d connections of %d messages", t.Name, share.connections, share.messages)
		}
		if pattern.CollectiveOf(t.Pattern) != nil && share.connections > 0 && share.connections < len(t.Connections) {
			return fmt.Errorf("the traffic %q is a collective, and needs all its %d connections", t.Name, len(t.Connections))
		}
	}
	return s.breaksFit(c)
}

// describe puts the schedule into words.
func (s schedule) describe(whole *plan.Case) string {
	var parts []string
	c := s.cut(whole)
	for _, t := range c.Traffic {
		part := fmt.Sprintf("traffic %q with connections: %d", t.Name, len(t.Connections))
		if t.Messages > 0 {
			part += fmt.Sprintf(", messages: %d", t.Messages)
		}
		parts = append(parts, part)
	}
	for _, f := range c.Faults {
		parts = append(parts, fmt.Sprintf("fault %q", f.Kind))
	}
	parts = append(parts, s.describeBreaks(whole)...)
	if s.jitter > 0 {
		parts = append(parts, fmt.Sprintf("jitter up to %v", s.jitter))
	}
	if s.pause > 0 {
		parts = append(parts, fmt.Sprintf("pauses up to %v", s.pause))
	}
	if s.batch > 0 {
		parts = append(parts, fmt.Sprintf("polls of at most %d", s.batch))
	}
	if !s.disturbed() {
		parts = append(parts, "exact timing")
	}
	return strings.Join(parts, "; ")
}

func (s schedule) disturbed() bool { return s.jitter > 0 || s.pause > 0 }

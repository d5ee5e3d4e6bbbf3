package explore

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/rdmactl/rdmactl/internal/host"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// breakage puts one end's queue pair into the error state.
type breakage struct {
	step                int // after which it happens, counted over all the hosts
	traffic, connection int
	to                  bool // at the connection's To end
}

const (
	mostBreaks = 6
	// handshakeSteps is about what a reconnection takes, at both ends together.
	handshakeSteps = 24
)

func reconnects(t *plan.Traffic) bool { return t.Connections[0].From.Settings.QP.Reconnect }

// drawBreaks spreads breaks over a run of so many steps. Half of them follow
// another closely on the same connection, to land in its reconnection.
func (s *schedule) drawBreaks(random *rand.Rand, c *plan.Case, steps int) {
	var traffics []int
	for i := range c.Traffic {
		if reconnects(&c.Traffic[i]) {
			traffics = append(traffics, i)
		}
	}
	if len(traffics) == 0 {
		return
	}
	var b breakage
	for i := range 1 + random.IntN(mostBreaks) {
		if i > 0 && random.IntN(2) == 0 {
			b.step += random.IntN(handshakeSteps)
		} else {
			b.step, b.traffic = 1+random.IntN(max(1, steps)), oneOf(random, traffics...)
			b.connection = random.IntN(len(c.Traffic[b.traffic].Connections))
		}
		b.to = random.IntN(2) == 0
		s.breaks = append(s.breaks, b)
	}
	slices.SortStableFunc(s.breaks, func(a, b breakage) int { return cmp.Compare(a.step, b.step) })
	const notesPerBreak = 4
	for range oneOf(random, 0, 0, 1, 3) {
		s.lostNotes = append(s.lostNotes, 1+random.IntN(notesPerBreak*len(s.breaks)))
	}
	slices.Sort(s.lostNotes)
	s.lostNotes = slices.Compact(s.lostNotes)
}

// String is what parseBreakage reads: "0.2.to@17" is the To end of the first traffic's third connection, after step 17.
func (b breakage) String() string {
	return fmt.Sprintf("%d.%d.%s@%d", b.traffic, b.connection, b.end(), b.step)
}

func (b breakage) end() string {
	if b.to {
		return "to"
	}
	return "from"
}

func parseBreakage(text string) (b breakage, err error) {
	if _, err = fmt.Sscanf(text, "%d.%d.from@%d", &b.traffic, &b.connection, &b.step); err != nil {
		b.to = true
		_, err = fmt.Sscanf(text, "%d.%d.to@%d", &b.traffic, &b.connection, &b.step)
	}
	return b, err
}

func (s schedule) breaksFit(c *plan.Case) error {
	for i, b := range s.breaks {
		switch {
		case b.traffic < 0 || b.traffic >= len(s.shares) || b.connection < 0 || b.connection >= s.shares[b.traffic].connections:
			return fmt.Errorf("the break %s names no connection that is kept", b)
		case !reconnects(&c.Traffic[b.traffic]):
			return fmt.Errorf("the traffic %q does not reconnect, so it cannot be broken", c.Traffic[b.traffic].Name)
		case b.step < 1 || i > 0 && b.step < s.breaks[i-1].step:
			return fmt.Errorf("the break %s is out of order: steps count up from 1", b)
		}
	}
	return nil
}

// keepConnections cuts a traffic down. Its breaks move to the connections that are left.
func (s *schedule) keepConnections(traffic, n int) {
	s.shares[traffic].connections = n
	s.breaks = slices.DeleteFunc(s.breaks, func(b breakage) bool { return b.traffic == traffic && n == 0 })
	for i := range s.breaks {
		if b := &s.breaks[i]; b.traffic == traffic {
			b.connection %= n
		}
	}
}

func (s schedule) describeBreaks(whole *plan.Case) (parts []string) {
	for _, b := range s.breaks {
		parts = append(parts, fmt.Sprintf("a break at the %q end of connection %d of %q after step %d", b.end(), b.connection, whole.Traffic[b.traffic].Name, b.step))
	}
	if len(s.lostNotes) > 0 {
		parts = append(parts, quantity.FormatCount(len(s.lostNotes), "lost handshake message"))
	}
	return parts
}

type breakCount struct{ all, whileReconnecting int }

// breakDue carries out the breaks that follow the current step.
func (a *audit) breakDue() {
	for ; a.broke.all < len(a.schedule.breaks) && a.schedule.breaks[a.broke.all].step <= a.steps; a.broke.all++ {
		b := a.schedule.breaks[a.broke.all]
		left := 0 // out of the case, before this traffic
		for _, share := range a.schedule.shares[:b.traffic] {
			if share.connections == 0 {
				left++
			}
		}
		f := a.Connections[b.traffic-left][b.connection]
		if b.to {
			f = f.Reversed()
		}
		end, peer := a.agent(f.From.Host), a.agent(f.To.Host)
		if end.Reconnecting(f.From.Part, f.From.Connection) || peer.Reconnecting(f.To.Part, f.To.Connection) {
			a.broke.whileReconnecting++
		}
		a.breakErr = cmp.Or(a.breakErr, end.Break(f.From.Part, f.From.Connection))
	}
}

func (a *audit) agent(index int) *host.Simulated { return a.hosts[index].Agent.(*host.Simulated) }

// losesNote is asked about each note of a handshake, as it is sent.
func (a *audit) losesNote() bool {
	a.notes++
	return slices.Contains(a.schedule.lostNotes, a.notes)
}

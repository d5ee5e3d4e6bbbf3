package diagnose

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Program is one of a case's programs, as the observer and the controller see it.
type Program struct {
	Name   string
	Ledger *observe.Snapshot // nil if it is not observed

	Service, Ended bool
	Failed, Killed bool          // how it ended: by itself with a failure, and that by a signal
	Quiet          time.Duration // since it last posted, completed or reported anything

	// What its host's device has counted of late.
	Retransmits, MetRNR bool
}

// party is one queue pair of a program.
type party struct {
	*Program
	*observe.QP
	*survey
	peer *party // nil if that is not observed
}

// survey is what a whole ledger shows. It is worked out once, since there may be
// thousands of queue pairs.
type survey struct {
	processes map[int]observe.Process // by PID
	armed     map[channel]bool        // those that have an armed CQ
	lastWork  time.Duration
	lastBegun time.Duration // when the newest queue pair that has not failed began its work
	quiet     bool          // for as long as ProgramStall asks
}

type channel struct {
	pid     int
	address uint64
}

func surveyOf(p *Program) *survey {
	s := &survey{processes: map[int]observe.Process{}, armed: map[channel]bool{}}
	for i := range p.Ledger.QPs {
		at := party{QP: &p.Ledger.QPs[i]}
		if s.lastWork = max(s.lastWork, at.Last); !at.failed() {
			s.lastBegun = max(s.lastBegun, at.First)
		}
	}
	polling := map[int]bool{} // by thread
	for i := range p.Ledger.CQs {
		cq := &p.Ledger.CQs[i]
		polling[cq.PollerID] = polling[cq.PollerID] || p.polls(cq)
		if cq.Armed {
			s.armed[channel{cq.PID, cq.Channel}] = true
		}
	}
	// A thread that once used a CQ, and now computes or naps, may yet act like any other.
	busy := map[int]bool{}
	for i := range p.Ledger.CQs {
		if cq := &p.Ledger.CQs[i]; !polling[cq.PollerID] && (cq.Poller == observe.Running || cq.Poller == observe.Napping) {
			busy[cq.PID] = true
		}
	}
	for _, process := range p.Ledger.Processes {
		process.Busy = process.Busy || busy[process.PID]
		s.processes[process.PID] = process
	}
	return s
}

// parties lists the queue pairs of the programs that are observed, each with its peer.
func parties(programs []Program) (all []*party) {
	snapshots, byRef := make([]*observe.Snapshot, len(programs)), map[observe.Ref]*party{}
	for i := range programs {
		p := &programs[i]
		if snapshots[i] = p.Ledger; p.Ledger == nil {
			continue
		}
		whole := surveyOf(p)
		for j := range p.Ledger.QPs {
			all = append(all, &party{Program: p, QP: &p.Ledger.QPs[j], survey: whole})
			byRef[observe.Ref{Program: i, QP: j}] = all[len(all)-1]
		}
	}
	for ref, peer := range observe.Pair(snapshots) {
		byRef[ref].peer = byRef[peer]
	}
	return all
}

func (p *party) process() observe.Process {
	if process, found := p.processes[p.PID]; found {
		return process
	}
	return observe.Process{Gone: true}
}

// cq is an empty one if the observer did not see it made.
func (p *party) cq(index int) *observe.CQ {
	if index < 0 || index >= len(p.Ledger.CQs) {
		return new(observe.CQ)
	}
	return &p.Ledger.CQs[index]
}

// gone reports whether the queue pair can never act again.
func (p *party) gone() bool { return p.Ended || !p.Active || p.process().Gone }

func (p *party) failed() bool { return p.Error != verbs.Success || p.Flushed > 0 }

// polls reports whether a thread is looking at a CQ again and again. One that runs, and
// looks only now and then, is computing.
func (p *Program) polls(cq *observe.CQ) bool {
	const recently, spinning = time.Second, 500 // polls a second
	return cq.Polls > 0 && cq.PolledAgo < min(recently, max(p.Quiet/2, recently/4)) && (cq.Poller != observe.Running || cq.PollRate >= spinning)
}

// sleepsOn reports whether a thread sleeps until a CQ raises its event.
func sleepsOn(cq *observe.CQ) bool {
	return cq.Sleeper || cq.Channel != 0 && cq.Poller == observe.Selecting && (cq.Armed || cq.Polls > 0)
}

// willRaiseEvent reports whether a CQ is armed, and was empty after that.
func willRaiseEvent(cq *observe.CQ) bool { return cq.Armed && !cq.OnlySolicited && cq.Drained }

// wouldSee reports whether the program would have seen a completion in a CQ by now.
func (p *party) wouldSee(cq *observe.CQ) bool {
	return p.polls(cq) || cq.Sleeper && willRaiseEvent(cq)
}

// waits reports whether the program is waiting for a completion of this queue pair.
func (p *party) waits() bool {
	if process := p.process(); p.Ended || process.Gone || process.Stopped {
		return false
	}
	return slices.ContainsFunc([]*observe.CQ{p.cq(p.SendCQ), p.cq(p.RecvCQ)}, func(cq *observe.CQ) bool { return p.polls(cq) || sleepsOn(cq) })
}

// onlyWaits is waits, in a process that has no other thread which may yet act.
func (p *party) onlyWaits() bool { return p.waits() && !p.process().Busy }

// mayGoOn reports whether the program is at work, or has a thread that may yet send.
func (p *party) mayGoOn() bool { return !p.gone() && (!p.quiet || p.process().Busy) }

// replaced reports whether the connection has failed, and the program has since worked on a new one.
func (p *party) replaced() bool {
	return (p.failed() || p.peer != nil && p.peer.failed()) && p.lastBegun > max(p.First, p.Last, p.FailedAt)
}

func (p *party) inFlight() int64   { return p.Posted.Requests - p.Done.Requests }
func (p *party) signalsDue() int64 { return p.Posted.Signalled - p.Done.Signalled }

// comparable reports whether the counts of the two ends are of the same messages.
func (p *party) comparable() bool { return p.peer != nil && !p.WasReset && !p.peer.WasReset }

// unpolled is how many of the peer's messages have arrived here and not been polled.
// The peer's completions prove that they have. Sends that ask for none, or whose
// completions the peer sleeps past, are taken to have arrived if they had a receive to
// go to, and the peer's device is not retrying.
func (p *party) unpolled() int64 {
	if !p.comparable() {
		return 0
	}
	from := p.peer
	arrived := from.Done.Messages
	sendCQ := from.cq(from.SendCQ)
	sleepsPast := from.Transport == observe.RC && sendCQ.Sleeper && !willRaiseEvent(sendCQ)
	if (from.signalsDue() == 0 || sleepsPast) && !from.Retransmits && !from.failed() {
		arrived = from.Posted.Messages
	}
	return max(0, min(arrived-p.Received, p.Receives.Posted))
}

// peerName is the name of the program at the other end, or else its address.
func (p *party) peerName() string {
	switch {
	case p.peer != nil:
		return p.peer.Name
	case p.Peer.Number == 0 || p.ManyPeers:
		return "its peer"
	}
	return "its peer, " + p.Peer.String() + ","
}

func count(n int64, noun string) string { return quantity.FormatCount(int(n), noun) }

// lastCalls lists what the threads of some programs last did, with the places.
func lastCalls(programs ...*Program) string {
	const mostThreads, mostCalls = 3, 5
	var text strings.Builder
	for _, p := range slices.Compact(programs) {
		if p == nil || p.Ledger == nil {
			continue
		}
		threads := slices.DeleteFunc(slices.Clone(p.Ledger.Threads), func(t observe.Thread) bool { return len(t.Calls) == 0 })
		for _, t := range threads[max(0, len(threads)-mostThreads):] {
			if len(threads) == 1 {
				fmt.Fprintf(&text, "\nThe last calls of %s:", p.Name)
			} else {
				fmt.Fprintf(&text, "\nThe last calls of %s, in thread %d:", p.Name, t.ID)
			}
			for _, c := range t.Calls[max(0, len(t.Calls)-mostCalls):] {
				fmt.Fprintf(&text, "\n  %v%s from %s", c.Call, manner(c), c.Site)
			}
			if t.Inside != 0 {
				text.WriteString(", which has not returned")
			}
		}
	}
	return text.String()
}

func manner(c observe.LastCall) (text string) {
	switch {
	case c.FailedOrEmpty && c.Call == observe.PollCQ:
		text = ", empty,"
	case c.FailedOrEmpty:
		text = ", failed,"
	}
	if c.Repeats > 1 {
		text = fmt.Sprintf(" ×%d%s", c.Repeats, text)
	}
	return text
}

// withCalls adds the last calls at both ends to a diagnosis, which may be nil.
func (p *party) withCalls(d *Diagnosis) *Diagnosis {
	if d == nil {
		return nil
	}
	if p.peer == nil {
		d.Message += lastCalls(p.Program)
	} else {
		d.Message += lastCalls(p.Program, p.peer.Program)
	}
	return d
}

// ordinal is as in "198th".
func ordinal(n int64) string {
	suffix := "th"
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		suffix = [...]string{"st", "nd", "rd"}[last-1]
	}
	return strconv.FormatInt(n, 10) + suffix
}

// Account says what each connection's end knows, where no cause is sure.
func Account(programs []Program) (text string) {
	const most = 4
	all := slices.DeleteFunc(parties(programs), func(p *party) bool { return p.Ended || p.Destroyed || p.process().Gone })
	var involved []*Program
	for _, p := range all[:min(len(all), most)] {
		doing := "is not waiting for a completion"
		if p.waits() {
			doing = "waits for a completion"
		}
		text += fmt.Sprintf("\n%s has posted %s to %s and has %d in flight. It has taken %s, has %s posted, and %s.",
			p.Name, count(p.Posted.Requests, "send"), p.peerName(), p.inFlight(), count(p.Received, "message"), count(p.Receives.Posted, "receive"), doing)
		involved = append(involved, p.Program)
	}
	if len(all) > most {
		text += fmt.Sprintf("\nThat leaves out %s.", count(int64(len(all)-most), "queue pair"))
	}
	return text + lastCalls(involved...)
}

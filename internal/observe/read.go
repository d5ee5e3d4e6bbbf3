package observe

import (
	"cmp"
	"net/netip"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/latency"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// pollHistory is what the agent has seen of a CQ's count of polls.
type pollHistory struct {
	polls             word
	lookedAt, changed time.Time
	rate              float64
}

// notePolls must be called often, since the library does not read the clock for an empty poll.
func (l *Ledger) notePolls(now time.Time) {
	const shortestLook = 50 * time.Millisecond // for a rate that means something
	cqs := used(l.shared.cqs[:], l.shared.cqCount)
	for len(l.polled) < len(cqs) {
		l.polled = append(l.polled, pollHistory{lookedAt: now})
	}
	for i := range cqs {
		h, polls := &l.polled[i], cqs[i].polls
		if polls != h.polls {
			h.changed = now
		}
		if elapsed := now.Sub(h.lookedAt); elapsed >= shortestLook {
			h.polls, h.lookedAt, h.rate = polls, now, float64(polls-h.polls)/elapsed.Seconds()
		}
	}
}

// Summary is cheap enough for every sample.
func (l *Ledger) Summary() (s Summary) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.shared == nil {
		return s
	}
	l.notePolls(time.Now())
	qps := used(l.shared.qps[:], l.shared.qpCount)
	for i := range qps {
		e := &qps[i]
		s.Completions += int64(e.done.requests + e.receives.completed)
		s.Bytes += int64(e.done.bytesOut + e.done.bytesFetched + e.bytesIn)
		s.Activity += int64(1 + e.posted.requests + e.state)
	}
	s.Activity += s.Completions
	s.Misused = atomic.LoadUint64(&l.shared.misuse.what) != 0
	return s
}

// Snapshot reads the whole ledger. It takes nothing from the program, and does not stop it.
func (l *Ledger) Snapshot() *Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	shared, now := l.shared, time.Now()
	if shared == nil {
		return new(Snapshot)
	}
	l.notePolls(now)
	s := &Snapshot{Loaded: shared.loaded > 0, Gaps: Gaps(shared.gaps), Broken: int64(shared.qpsBroken)}
	for call, nth := range shared.madeToFail {
		s.MadeToFail[call] = int64(nth)
	}
	l.readIncidents(s)
	l.readThreads(s)
	cqs := used(shared.cqs[:], word(len(l.polled)))
	l.readQueuePairs(s, len(cqs))
	activities := s.readProcesses(cqs)

	type channel struct{ pid, address word }
	sleptOn := map[channel]bool{}
	for i := range used(shared.threads[:], shared.threadCount) {
		if t := &shared.threads[i]; Call(t.inside) == GetCQEvent && activities[int(t.tid)] != Gone {
			sleptOn[channel{t.pid, t.channel}] = true
		}
	}
	for i, e := range cqs {
		s.CQs = append(s.CQs, CQ{
			PID: int(e.pid), Size: int(e.size), Demand: int(e.demand), Destroyed: e.destroyed != 0, Channel: e.channel,
			Polls: int64(e.polls), PolledAgo: now.Sub(l.polled[i].changed), PollRate: l.polled[i].rate, Poller: activities[int(e.pollerTID)], PollerID: int(e.pollerTID),
			Armed: e.armed != 0, OnlySolicited: e.armed > 1, Drained: e.drained != 0, Sleeper: sleptOn[channel{e.pid, e.channel}],
			Overran: e.overran != 0, MayHaveOverrun: e.filled != 0 && e.eventWaits != 0,
		})
	}
	return s
}

func (l *Ledger) readIncidents(s *Snapshot) {
	if atomic.LoadUint64(&l.shared.misuse.what) != 0 {
		i := l.shared.misuse
		s.Misuse = &Misuse{Kind: MisuseKind(i.what), QP: uint32(i.qpNumber), Value: int64(i.value), Limit: int64(i.limit), Site: l.place(i.pid, i.site)}
	}
	if i := l.shared.refusal; i.what != 0 {
		errno := syscall.Errno(i.value)
		s.Refusal = &Refusal{
			Call: Call(i.what), QP: uint32(i.qpNumber), Error: cmp.Or(unix.ErrnoName(errno), errno.Error()), At: time.Duration(i.atNS), Site: l.place(i.pid, i.site),
		}
	}
}

func (l *Ledger) place(pid word, at site) string {
	return l.names.place(used(l.shared.modules[:], l.shared.moduleCount), pid, at)
}

func (l *Ledger) readThreads(s *Snapshot) {
	var latencies [buckets]word
	var longest word
	threads := used(l.shared.threads[:], l.shared.threadCount)
	for i := range threads {
		e := &threads[i]
		s.EmptyPolls, s.Wakeups, longest = s.EmptyPolls+int64(e.emptyPolls), s.Wakeups+int64(e.wakeups), max(longest, e.longestLatencyNS)
		for bucket := range latencies {
			latencies[bucket] += e.latencies[bucket]
		}
		t := Thread{PID: int(e.pid), ID: int(e.tid), Inside: Call(e.inside), Unacknowledged: int(e.unacknowledged)}
		for made, n := e.calls, min(e.calls, lastCalls); n > 0; n-- {
			c := e.last[(made-n)%lastCalls]
			t.Calls = append(t.Calls, LastCall{Call(c.call), int64(c.repeats), c.failedOrEmpty != 0, l.place(e.pid, c.site)})
		}
		s.Threads = append(s.Threads, t)
	}
	s.Latency = percentiles(&latencies, longest)
}

// percentiles gives the top of each one's bucket, but never more than the longest.
func percentiles(counts *[buckets]word, longest word) *latency.Percentiles {
	var total word
	for _, n := range counts {
		total += n
	}
	if total == 0 {
		return nil
	}
	at := func(thousandths word) int64 {
		var seen word
		for bucket, n := range counts {
			if seen += n; seen*1000 >= total*thousandths {
				shift := max(0, bucket>>bucketBits-1)
				return int64(min(word(bucket-shift<<bucketBits+1)<<shift-1, longest))
			}
		}
		return int64(longest)
	}
	return &latency.Percentiles{P50: at(500), P99: at(990), P999: at(999), Max: int64(longest)}
}

var transports = map[word]Transport{2: RC, 3: UC, 4: UD}

func (l *Ledger) readQueuePairs(s *Snapshot, cqs int) {
	srqs := used(l.shared.srqs[:], l.shared.srqCount)
	for _, srq := range srqs {
		s.ReceivesPosted += int64(srq.posted)
	}
	cq := func(number word) int {
		if number > word(cqs) {
			return -1
		}
		return int(number) - 1
	}
	qps := used(l.shared.qps[:], l.shared.qpCount)
	for i := range qps {
		if atomic.LoadUint64(&qps[i].pid) == 0 {
			continue // it is being filled in
		}
		e := qps[i]
		queue := *cmp.Or(numbered(srqs, e.srq), &e.receives)
		s.ReceivesPosted += int64(e.receives.posted)
		qp := QP{
			PID: int(e.pid), Transport: transports[e.transport], Local: address(e.gid, e.lid, e.number), Peer: address(e.peerGID, e.peerLID, e.peerNumber),
			ManyPeers: e.manyPeers != 0, WasReset: e.resets != 0, Destroyed: e.destroyed != 0, Disconnected: e.disconnected != 0,
			Active: e.destroyed == 0 && (e.state == abi.StateRTR || e.state == abi.StateRTS), SendCQ: cq(e.sendCQ), RecvCQ: cq(e.recvCQ),
			Attributes: Attributes{
				SendDepth: int(e.sendDepth), MTU: int(e.mtu), AckTimeout: verbs.AckTimeout(e.ackTimeout % 32), RNRDelay: verbs.RNRDelay(e.rnrDelay % 32),
				Retry: int(e.retry), RNRRetry: int(e.rnrRetry), MaxRdAtomic: int(e.maxRdAtomic), TrafficClass: int(e.trafficClass), ServiceLevel: int(e.serviceLevel),
			},
			Posted: e.posted.export(), Done: e.done.export(), Deepest: int64(e.deepest),
			Received: int64(e.receives.completed), BytesIn: int64(e.bytesIn), Receives: queue.export(), SRQ: int(e.srq), ReceivedAtLastSend: int64(e.receivesAtLastSend),
			First: time.Duration(e.firstNS), Last: time.Duration(e.lastNS), BytesBeforeFirst: int64(e.bytesBeforeFirst),
			Error: verbs.Status(e.error), VendorError: uint32(e.vendorError), Flushed: int64(e.flushed), FailedAt: time.Duration(e.failedNS),
		}
		if e.event != 0 {
			qp.Event = verbs.EventKind(e.event - 1).String()
		}
		s.QPs = append(s.QPs, qp)
	}
}

func address(gid [2]word, lid, number word) Address {
	a := Address{LID: uint16(lid), Number: uint32(number)}
	if gid != [2]word{} {
		a.GID = netip.AddrFrom16(*(*[16]byte)(unsafe.Pointer(&gid))).Unmap()
	}
	return a
}

func (t tally) export() Tally {
	return Tally{int64(t.requests), int64(t.signalled), int64(t.messages), int64(t.bytesOut), int64(t.bytesFetched)}
}

func (r receives) export() Receives {
	out := Receives{Depth: int(r.asked), Ever: int64(r.posted), Posted: max(0, int64(r.posted-r.completed-r.ended)), Refilled: r.refilled != 0}
	if r.fewest > 0 {
		out.Fewest = new(int64(r.fewest - 1))
	}
	return out
}

package figures

import (
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/timeline"
	"github.com/rdmactl/rdmactl/runner/result"
)

// verbsFigures is nil for a program whose ledger cannot stand for what it did.
func verbsFigures(r *evidence.Run, index int, peers map[observe.Ref]observe.Ref) *result.Verbs {
	ledger := r.Ledger(&r.Programs[index])
	if ledger == nil || ledger.Blind() != "" {
		return nil
	}
	v := &result.Verbs{
		QueuePairs: int64(len(ledger.QPs)), ReceivesPosted: ledger.ReceivesPosted, EmptyPolls: ledger.EmptyPolls, Wakeups: ledger.Wakeups,
		LatencyNS: latencyFigures(ledger.Latency), Timeline: r.History.ProgramTimeline(index),
	}
	var timed int64 // bytes whose requests began and completed within the span
	span := timeline.NoSpan()
	for i := range ledger.QPs {
		qp := &ledger.QPs[i]
		c := connectionFigures(qp)
		if peer, found := peers[observe.Ref{Program: index, QP: i}]; found {
			c.PeerProgram = &r.Programs[peer.Program].Name
		}
		v.Connections = append(v.Connections, c)
		v.SendsPosted, v.SendsCompleted, v.ReceivesCompleted = v.SendsPosted+c.SendsPosted, v.SendsCompleted+c.SendsCompleted, v.ReceivesCompleted+c.ReceivesCompleted
		v.BytesSent, v.BytesReceived = v.BytesSent+c.BytesSent, v.BytesReceived+c.BytesReceived
		if fewest := qp.Receives.Fewest; fewest != nil && (v.FewestReceives == nil || *fewest < *v.FewestReceives) {
			v.FewestReceives = fewest
		}
		if qp.Last > 0 {
			span = span.Union(timeline.Span{From: qp.First, To: qp.Last})
			timed += qp.Done.BytesOut + c.BytesReceived - qp.BytesBeforeFirst
		}
	}
	if span.Length() > 0 {
		v.ThroughputBPS = new(8 * float64(timed) / span.Length().Seconds())
	}
	return v
}

func connectionFigures(qp *observe.QP) result.VerbsConnection {
	a := &qp.Attributes
	c := result.VerbsConnection{
		Transport: string(qp.Transport), Number: qp.Local.Number, SendDepth: a.SendDepth, RecvDepth: qp.Receives.Depth, SharedReceives: qp.SRQ != 0,
		SendsPosted: qp.Posted.Requests, SendsCompleted: qp.Done.Requests, ReceivesCompleted: qp.Received,
		BytesSent: qp.Posted.BytesOut, BytesReceived: qp.BytesIn + qp.Done.Fetched,
	}
	if qp.Peer.Number == 0 || qp.ManyPeers {
		return c
	}
	c.PeerAddress, c.PeerNumber = new(qp.Peer.Port()), &qp.Peer.Number
	if qp.Transport != observe.UD {
		c.QP = &result.QP{
			Address: qp.Local.Port(), MTU: a.MTU, TrafficClass: a.TrafficClass, ServiceLevel: a.ServiceLevel,
			AckTimeoutNS: int64(a.AckTimeout.Duration()), Retry: a.Retry, RNRRetry: a.RNRRetry,
		}
		if qp.Transport == observe.RC {
			c.QP.RNRDelayNS, c.MaxRdAtomic = int64(a.RNRDelay.Duration()), a.MaxRdAtomic
		}
	}
	return c
}

// peersOfPrograms pairs the queue pairs of all the observed programs.
func peersOfPrograms(r *evidence.Run) map[observe.Ref]observe.Ref {
	ledgers := make([]*observe.Snapshot, len(r.Programs))
	for i := range r.Programs {
		ledgers[i] = r.Ledger(&r.Programs[i])
	}
	return observe.Pair(ledgers)
}

package blocks

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr"
)

// hostLoad is what one traffic puts on one NIC of a host.
type hostLoad struct {
	ends            int
	side            *endSettings
	sends, receives int // completions that can be outstanding
}

// connect resolves both ends of every connection.
func (t *trafficReader) connect(pairs []pair, perPair int) []plan.Connection {
	nics, loads := t.parent.loader.nics, map[int]*hostLoad{}
	var hosts []int // in order, so that errors do not vary
	count := func(host int, side *endSettings) {
		if loads[host] == nil {
			loads[host], hosts = &hostLoad{side: side}, append(hosts, host)
		}
		loads[host].ends += perPair
	}
	for _, p := range pairs {
		count(p.from, t.from)
		count(p.to, t.to)
	}

	// Connections differ only in their shares of shared receive queues.
	type shares struct{ from, to int }
	resolved := map[shares]plan.Connection{}
	connections := make([]plan.Connection, 0, len(pairs)*perPair)
	for _, p := range pairs {
		fromLoad, toLoad := loads[p.from], loads[p.to]
		key := shares{t.from.QP.SRQDepth / fromLoad.ends, t.to.QP.SRQDepth / toLoad.ends}
		c, known := resolved[key]
		c.From.Host, c.From.Rail, c.To.Host, c.To.Rail = nics[p.from].Host, nics[p.from].Rail, nics[p.to].Host, nics[p.to].Rail
		if !known {
			from, to := t.from.withWindow(key.from), t.to.withWindow(key.to)
			c.From.Settings, c.To.Settings = &from, &to
			plan.SetDefaultInline(&c.From, t.from.defaultInline())
			plan.SetDefaultInline(&c.To, t.to.defaultInline())
			t.sizeReceives(t.from, c.From, to.FlowControl, fromLoad.ends)
			t.sizeReceives(t.to, c.To, from.FlowControl, toLoad.ends)
			t.checkEnd(t.from, from)
			t.checkEnd(t.to, to)
			t.checkTimers(t.from, &from, &to)
			t.checkTimers(t.to, &to, &from)
			if from == to {
				c.To.Settings = c.From.Settings
			}
			resolved[key] = c
		}
		for range perPair {
			connections = append(connections, c)
			t.addLoad(fromLoad, c.From.Settings)
			t.addLoad(toLoad, c.To.Settings)
		}
	}
	for _, host := range hosts {
		t.checkCQ(host, loads[host])
	}
	return connections
}

func (t *trafficReader) addLoad(load *hostLoad, s *msgr.Settings) {
	if pattern.Unconnected(t.workload.Pattern) {
		load.sends, load.receives = 0, 0 // every end is the same queue pair
	}
	load.sends += s.QP.SendDepth
	load.receives += s.QP.RecvDepth + rules.ExtraReceives(s.Segmentation)
}

// withWindow returns the settings of an end that has this share of a shared
// receive queue, if there is one, with its window and threshold filled in.
func (e *endSettings) withWindow(share int) msgr.Settings {
	s := e.Settings
	if e.has("srq_depth") {
		s.QP.RecvDepth = share
	}
	if fc := &s.FlowControl; rules.PolicyOf(*fc).UsesWindow {
		if !e.has("window") {
			fc.Window = max(1, s.QP.RecvDepth-2)
		}
		if !e.has("threshold") {
			fc.Threshold = (fc.Window + 1) / 2
		}
	}
	return s
}

// sizeReceives gives an end the receives that credits need, or refuses the number it was given.
func (t *trafficReader) sizeReceives(side *endSettings, end plan.End, peer msgr.FlowControl, endsOnHost int) {
	qp, local := &end.Settings.QP, end.Settings.FlowControl
	if pattern.Lacks(t.workload.Pattern, pattern.Receives) != "" {
		return
	}
	needed := 1
	if rules.PolicyOf(local).UsesWindow {
		needed = rules.ReceivesNeeded(local, peer)
	}
	if !side.has("recv_depth") && !side.has("srq_depth") {
		if side.has("window") || needed > qp.RecvDepth {
			qp.RecvDepth = needed
		}
		return
	}
	if qp.RecvDepth >= needed {
		return
	}

	// A default window grows with the receives and leaves two for updates. More
	// receives help it only while it is at its smallest.
	updates, enough := needed-local.Window, needed
	name, scale := "recv_depth", 1
	problem := fmt.Sprintf("recv_depth is %d", qp.RecvDepth)
	if side.has("srq_depth") {
		name, scale = "srq_depth", endsOnHost
		problem = fmt.Sprintf("srq_depth %d gives each of the %d connections on %s a share of %d", qp.SRQDepth, endsOnHost, plan.EndName(&t.parent.loader.plan, end), qp.RecvDepth)
		if rules.PolicyOf(local).UsesWindow && !side.has("window") {
			enough = max(needed, 3) // the peer's window may grow too
		}
	}
	remedy := fmt.Sprintf("Set %s to %d or more.", name, enough*scale)
	if !side.has("window") && updates > 2 {
		remedy = "Set a smaller window, or a larger threshold."
	}
	at := side.placeOf(t.At, name)
	if qp.RecvDepth == 0 {
		t.Errorf(at, "Too few receives", "%s. %s", problem, remedy)
		return
	}
	t.parent.unsafef(at, "Too few receives", "%s, but %d receives are needed: %d for the window and %d for the peer's credit updates. %s",
		problem, needed, local.Window, updates, remedy)
}

// checkEnd refuses one end's settings if they are known to hang or crawl.
func (t *trafficReader) checkEnd(side *endSettings, s msgr.Settings) {
	if check := rules.PolicyOf(s.FlowControl).CheckOptions; check != nil {
		if err := check(s.FlowControl); err != nil {
			t.Errorf(side.placeOf(t.At, "options", "policy"), "Invalid options", "Policy %q refuses its settings: %v.", s.FlowControl.Policy, err)
		}
	}
	if fc := s.FlowControl; fc.Threshold > fc.Window {
		t.parent.unsafef(side.placeOf(t.At, "threshold"), "Threshold above the window",
			"threshold %d is above the window of %d, so the sender runs out of credit before any is returned.", fc.Threshold, fc.Window)
	}
	if s.QP.SignalEvery > s.QP.SendDepth {
		t.parent.unsafef(side.placeOf(t.At, "signal_every"), "Signal interval above the queue",
			"signal_every %d is above send_depth %d, so the send queue fills with no completion to free it.", s.QP.SignalEvery, s.QP.SendDepth)
	}
	if side.has("rnr_delay") && s.QP.RNRDelay == longestRNRDelay && !rules.PreventsRNR(s.FlowControl.Policy) {
		t.parent.unsafef(side.placeOf(t.At, "rnr_delay"), "RNR delay of 655ms",
			"rnr_delay rounds to 655ms and policy %q lets a send meet no receive, so traffic will crawl.", s.FlowControl.Policy)
	}
}

func (t *trafficReader) checkCQ(host int, load *hostLoad) {
	polling, needed := load.side.Polling, load.sends+load.receives
	if polling.CQ == msgr.CQSplit {
		needed = max(load.sends, load.receives)
	}
	if polling.CQDepth > 0 && polling.CQDepth < needed {
		t.parent.unsafef(load.side.placeOf(t.At, "cq_depth"), "CQ too small",
			"cq_depth %d is below the %d completions that %s can have outstanding, so the CQ can overrun.", polling.CQDepth, needed, t.parent.loader.nicName(host))
	}
}

// checkEndsAgree reports whether the two sides can be connected, and can share
// a host where they do.
func (t *trafficReader) checkEndsAgree(pairs []pair) bool {
	before := t.Failures
	t.mustAgree("Both ends of a connection must agree on it", func(d setting.Description) bool { return d.Agree == setting.OnConnection })
	if host, found := hostOnBothSides(pairs); found {
		oneQueuePair := pattern.Unconnected(t.workload.Pattern)
		why := t.parent.loader.nicName(host) + " is on both sides of this traffic, and its ends share their queues"
		t.mustAgree(why, func(d setting.Description) bool { return oneQueuePair || d.Agree == setting.OnHost })
	}
	return t.Failures == before
}

func (t *trafficReader) mustAgree(why string, matters func(setting.Description) bool) {
	at := t.PlaceOf(setting.FromProfile.Name)
	if t.Attrs[setting.ToProfile.Name] != nil {
		at = t.PlaceOf(setting.ToProfile.Name)
	}
	for _, table := range setting.End {
		for _, s := range table.Settings {
			if d := s.Describe(); matters(d) && !s.Same(&t.from.Settings, &t.to.Settings) {
				t.Errorf(at, "The ends differ in "+d.Name, "from and to have different values of %s.%s. %s.", table.Block, d.Name, why)
			}
		}
	}
}

func hostOnBothSides(pairs []pair) (host int, found bool) {
	senders := map[int]bool{}
	for _, p := range pairs {
		senders[p.from] = true
	}
	for _, p := range pairs {
		if senders[p.to] {
			return p.to, true
		}
	}
	return 0, false
}

package doctor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/result"
)

const (
	smallProbe = 64
	// largeProbe is many packets of any MTU, so that a link's rate shows in its time.
	largeProbe    = 64 << 10
	probeMessages = 9
	// slowFactor is how many times the usual round trip makes a pair slow.
	slowFactor = 4
)

// Probe is the outcome of echoing small messages, and then full-size packets,
// between two hosts.
type Probe struct {
	Hosts [2]string `json:"hosts"`
	Round int       `json:"round"`
	// The median round trips, or nil where the messages did not get through.
	SmallNS *int64 `json:"small_ns"`
	LargeNS *int64 `json:"large_ns"`
	Error   string `json:"error,omitempty"`

	pair pair
	lost [2]*result.Failure
	// notSetUp says that the error came before anything was sent.
	notSetUp bool
}

type pair [2]int

// rounds pairs every host with every other, and none twice in a round. That takes
// n-1 rounds, or n if n is odd: one seat stays put while the others go round.
func rounds(hosts []int) (all [][]pair) {
	const nobody = -1
	if len(hosts) < 2 {
		return nil
	}
	seats := slices.Clone(hosts)
	if len(seats)%2 == 1 {
		seats = append(seats, nobody)
	}
	last := len(seats) - 1
	for range last {
		var round []pair
		for i := range len(seats) / 2 {
			if a, b := seats[i], seats[last-i]; a != nobody && b != nobody {
				round = append(round, pair{min(a, b), max(a, b)})
			}
		}
		all = append(all, round)
		seats = slices.Concat(seats[:1], seats[last:], seats[1:last])
	}
	return all
}

// probeCase locks little, and sleeps while it waits, so that it runs on any host.
func probeCase(size int) *plan.Case {
	const ackTimeout, rnrDelay = 16, 12 // the codes of 268ms and 640us
	settings := &msgr.Settings{
		QP: msgr.QPSettings{
			SendDepth: 8, RecvDepth: 10, AckTimeout: ackTimeout, Retry: 6, RNRDelay: rnrDelay,
			OnFull: msgr.OnFullWait, Connect: msgr.ConnectController,
		},
		FlowControl:  msgr.FlowControl{Policy: msgr.PolicyCredit, Window: 8, Threshold: 4},
		Segmentation: msgr.Segmentation{Size: 16 << 10, Transfer: msgr.TransferSend},
		Polling:      msgr.Polling{Mode: msgr.PollEvent, CQ: msgr.CQShared, Batch: 32},
	}
	return &plan.Case{StallAfter: 10 * time.Second, Timeout: time.Minute, Traffic: []plan.Traffic{{
		Workload: pattern.Workload{
			Name: "probe", Pattern: pattern.PingPong, Sizes: pattern.Sizes{{Bytes: size, Weight: 1}},
			Messages: probeMessages, Depth: 1, Verify: true,
		},
		Connections: []plan.Connection{{From: plan.End{Host: 0, Settings: settings}, To: plan.End{Host: 1, Settings: settings}}},
	}}}
}

func probeLockedBytes() int64 {
	return layout.LockedByOneConnection(&probeCase(largeProbe).Traffic[0])
}

func (d *doctor) probePairs(ctx context.Context) error {
	var fit []int
	for host := range d.fit {
		if d.fit[host] {
			fit = append(fit, host)
		}
	}
	schedule := rounds(fit)
	for n, round := range schedule {
		fmt.Fprintf(d.log, "Probing, round %d of %d.\n", n+1, len(schedule))
		probes := make([]*Probe, len(d.hosts)) // by the pair's first host
		for _, p := range round {
			if d.fit[p[0]] && d.fit[p[1]] {
				probes[p[0]] = &Probe{Hosts: [2]string{d.Hosts[p[0]].Name, d.Hosts[p[1]].Name}, Round: n + 1, pair: p}
			}
		}
		d.lab.Each(func(host int) error {
			if p := probes[host]; p != nil {
				if p.SmallNS = d.echo(ctx, p, smallProbe); p.SmallNS != nil {
					p.LargeNS = d.echo(ctx, p, largeProbe)
				}
			}
			return nil
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for _, p := range probes {
			if p != nil && !d.noteLosses(p) {
				d.Probes = append(d.Probes, *p)
			}
		}
	}
	d.blame(cannotBeSetUp, d.Probes, func(p Probe) bool { return p.notSetUp })
	sent := slices.DeleteFunc(slices.Clone(d.Probes), func(p Probe) bool { return p.notSetUp })
	d.blame(unreachable, sent, func(p Probe) bool { return p.SmallNS == nil })
	reached := slices.DeleteFunc(sent, func(p Probe) bool { return p.SmallNS == nil })
	d.blame(losesLargePackets, reached, func(p Probe) bool { return p.LargeNS == nil })
	d.findSlow(ctx)
	return ctx.Err()
}

// echo returns the median round trip, or else sets the probe's error.
func (d *doctor) echo(ctx context.Context, p *Probe, size int) *int64 {
	a, b := p.pair[0], p.pair[1]
	whole := &plan.Plan{Lab: d.plan.Lab, Hosts: []plan.Host{d.plan.Hosts[a], d.plan.Hosts[b]}}
	t := trial.New(lab.Part(d.lab, a, b), whole, probeCase(size), []lab.Host{d.hosts[a], d.hosts[b]}, 1, trial.Hooks{})
	run := t.Run(ctx)
	p.lost = [2]*result.Failure(t.Evidence().Lost)
	if run.Status == result.Pass {
		return &run.Traffic["probe"].LatencyNS.P50
	}
	if p.Error = run.Error; run.Failure != nil {
		p.Error = run.Failure.Message
	}
	p.notSetUp = run.Failure == nil && !noAnswer.MatchString(run.Error)
	return nil
}

// noAnswer is how connecting fails when the kernel cannot resolve the peer's address.
var noAnswer = regexp.MustCompile(`(?i)timed out|unreachable|no route|connecting took more`)

// noteLosses reports whether a probe lost an agent, and so says nothing of the link.
func (d *doctor) noteLosses(p *Probe) bool {
	for end, failure := range p.lost {
		if failure != nil {
			d.fit[p.pair[end]] = false
			f := agentFinding(failure.Message)
			f.Fix = "The agent had started, so look for what ended it or cut it off: the host's kernel log, a job's limits, or the connection to the host."
			d.add(f, p.pair[end])
		}
	}
	return cmp.Or(p.lost[:]...) != nil
}

// findSlow measures against the fastest quarter of the pairs, since one slow host
// among few is in half of them.
func (d *doctor) findSlow(ctx context.Context) {
	var times []int64
	for _, p := range d.Probes {
		if p.LargeNS != nil {
			times = append(times, *p.LargeNS)
		}
	}
	if len(times) < 2 {
		return
	}
	slices.Sort(times)
	usual := times[len(times)/4]
	isSlow := func(p Probe) bool { return *p.LargeNS > slowFactor*usual }
	var timed []Probe
	for i := range d.Probes {
		p := &d.Probes[i]
		if p.LargeNS == nil {
			continue
		}
		// A busy moment, or the round's other pairs, may have been the cause.
		if again := *p; isSlow(again) && d.fit[p.pair[0]] && d.fit[p.pair[1]] {
			if alone := d.echo(ctx, &again, largeProbe); !d.noteLosses(&again) && alone != nil {
				p.LargeNS = new(min(*p.LargeNS, *alone))
			}
		}
		timed = append(timed, *p)
	}
	d.blame(symptom{
		Finding: health.Finding{
			Kind: health.Slow, Warning: true,
			Fix: "Compare the ports' rates, look for errors and pause frames on the path, and see whether the hosts are busy.",
		},
		says: "Round trips are far slower than the rest",
		detail: func(p Probe) string {
			return fmt.Sprintf("%s and %s took %s for %s, where %s is usual.", p.Hosts[0], p.Hosts[1],
				quantity.FormatDuration(time.Duration(*p.LargeNS)), quantity.FormatBytes(largeProbe), quantity.FormatDuration(time.Duration(usual)))
		},
	}, timed, isSlow)
}

// symptom is a way in which a probe goes wrong.
type symptom struct {
	health.Finding
	says   string
	detail func(Probe) string
	// onInfiniBand replaces a fix that is only for RoCE.
	onInfiniBand string
}

func probeError(p Probe) string { return p.Error }

var (
	cannotBeSetUp = symptom{
		Finding: health.Finding{
			Kind: health.ProbeSetUp,
			Fix:  "Put right what the error names, in the lab or on the hosts. It says nothing of the network.",
		},
		says: "A probe cannot be set up", detail: probeError,
	}
	unreachable = symptom{
		Finding: health.Finding{
			Kind: health.Unreachable,
			Fix:  "Check the cables, VLANs and routes between the addresses, and that UDP port 4791 passes. If a port has several addresses, choose with subnet in the lab.",
		},
		says: "Nothing gets through", detail: probeError,
		onInfiniBand: "Check the cables, and that the ports are in one subnet and one partition.",
	}
	losesLargePackets = symptom{
		Finding: health.Finding{
			Kind: health.LargePackets,
			Fix:  "Raise the MTU of each switch port on the path to that of the hosts' interfaces, or lower theirs with `ip link set NETDEV mtu BYTES`.",
		},
		says: "Small packets get through and full-size ones do not,", detail: probeError,
		onInfiniBand: "Look for a switch port on the path that has a smaller MTU than the hosts' ports, or that counts errors.",
	}
)

// blame puts a symptom down to the whole fabric if every probe has it, to a host
// if all of its own do, and otherwise to the link between a pair.
func (d *doctor) blame(s symptom, probes []Probe, has func(Probe) bool) {
	var bad []Probe
	var involved []int
	good, failed := make([]int, len(d.hosts)), make([]int, len(d.hosts))
	for _, p := range probes {
		counts := good
		if has(p) {
			counts, bad = failed, append(bad, p)
		}
		counts[p.pair[0]]++
		counts[p.pair[1]]++
	}
	for host, n := range failed {
		if n > 0 {
			involved = append(involved, host)
		}
	}
	isCulprit := func(host int) bool { return good[host] == 0 && failed[host] > 1 }
	report := func(where string, example Probe, hosts ...int) {
		f := s.Finding
		f.Message = fmt.Sprintf("%s %s. %s", s.says, where, s.detail(example))
		f.Fix = d.byLinkLayer(hosts, s.Fix, cmp.Or(s.onInfiniBand, s.Fix))
		d.add(f, hosts...)
	}
	if len(bad) > 1 && len(bad) == len(probes) {
		report("between any two of these hosts", bad[0], involved...)
		return
	}
	for _, host := range involved {
		ofHost := func(p Probe) bool { return p.pair[0] == host || p.pair[1] == host }
		if at := slices.IndexFunc(bad, ofHost); isCulprit(host) {
			report("between this host and any other", bad[at], host)
		}
	}
	for _, p := range bad {
		if !slices.ContainsFunc(p.pair[:], isCulprit) {
			report("on the link between these two", p, p.pair[:]...)
		}
	}
}

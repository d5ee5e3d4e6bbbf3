package doctor

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/trial"
	"github.com/rdmactl/rdmactl/runner/result"
)

func (d *doctor) newScheduler(ctx context.Context, o *Options) *scheduler {
	s := &scheduler{cabling: d.cabling, nics: d.nics, fit: d.fit, random: rand.New(rand.NewPCG(o.Seed, 0))}
	traceroute := lab.TracerouteOf(d.lab)
	if traceroute == nil || o.Untraced {
		return s
	}
	s.trace = func(courses []course) error {
		var flows []network.Key
		for _, c := range courses {
			flows = append(flows, network.Key{From: c.ends[0], To: c.ends[1], Label: c.label}, network.Key{From: c.ends[1], To: c.ends[0], Label: c.label})
		}
		paths, err := traceroute(ctx, flows)
		for i, path := range paths {
			courses[i/2].ways[i%2] = knownWay(path)
		}
		return err
	}
	return s
}

func (d *doctor) probeAll(ctx context.Context, schedule [][]course) {
	const mostLines = 16
	for n := 0; n < len(schedule) && ctx.Err() == nil; n++ {
		if n%(len(schedule)/mostLines+1) == 0 {
			fmt.Fprintf(d.log, "Probing, round %d of %d.\n", n+1, len(schedule))
		}
		var round []*Probe
		for i := range schedule[n] {
			if c := &schedule[n][i]; d.canProbe(c) {
				round = append(round, d.newProbe(c, n+1))
			}
		}
		d.atOnce(round, func(p *Probe) {
			if p.SmallNS = d.echo(ctx, p, smallProbe); p.SmallNS != nil {
				p.LargeNS = d.echo(ctx, p, largeProbe)
			}
		})
		atOnce := len(round)
		if d.regime.inTurn {
			atOnce = 1
		}
		d.transferAll(ctx, round, atOnce)
		for _, p := range round {
			if !d.noteLosses(p) {
				d.Probes = append(d.Probes, *p)
			}
		}
	}
}

func (d *doctor) canProbe(c *course) bool { return d.fit[c.ends[0]] && d.fit[c.ends[1]] }

func (d *doctor) newProbe(c *course, round int) *Probe {
	p := &Probe{Round: round, FlowLabel: int(c.label), course: c}
	for end, nic := range c.ends {
		p.Hosts[end], p.NICs[end] = d.NICs[nic].Host, d.NICs[nic].Name
		if d.device(nic).InfiniBand {
			p.FlowLabel = 0 // its switches route by address alone
		}
		if w := c.ways[end]; w.known {
			names := []string{p.NICs[end]}
			for _, h := range w.hops {
				names = append(names, d.cabling.Nodes[d.cabling.Far(h.port)])
			}
			p.Paths[end] = strings.Join(names, " → ")
		}
	}
	return p
}

// atOnce takes probes that have no host in common.
func (d *doctor) atOnce(probes []*Probe, run func(*Probe)) {
	byHost := map[int]*Probe{}
	for _, p := range probes {
		byHost[d.nics[p.course.ends[0]].Host] = p
	}
	d.lab.Each(func(host int) error {
		if p := byHost[host]; p != nil {
			run(p)
		}
		return nil
	})
}

// transferAll measures the bandwidth of a round's probes, so many at once. Each keeps its best.
func (d *doctor) transferAll(ctx context.Context, round []*Probe, atOnce int) {
	for batch := range slices.Chunk(round, max(1, atOnce)) {
		d.atOnce(batch, func(p *Probe) {
			for from := 0; from < 2 && p.Error == ""; from++ {
				p.keepBest(from, d.transfer(ctx, p, from))
			}
		})
	}
}

func (p *Probe) keepBest(from int, bps *float64) {
	if best := p.BandwidthBPS[from]; bps != nil && (best == nil || *bps > *best) {
		p.BandwidthBPS[from] = bps
	}
}

// echo returns the median round trip, or else sets the probe's error.
func (d *doctor) echo(ctx context.Context, p *Probe, size int) *int64 {
	if figures, _ := d.run(ctx, p, 0, d.regime.echoCase(size)); figures != nil {
		return &figures.LatencyNS.P50
	}
	return nil
}

// transfer returns the rate of payload from one end to the other, or else sets the probe's error.
func (d *doctor) transfer(ctx context.Context, p *Probe, from int) *float64 {
	figures, run := d.run(ctx, p, from, d.regime.transferCase())
	if figures == nil {
		return nil
	}
	// A short transfer is timed from its first completion, which leaves out the path's latency.
	if curve := run.EndReport(run.Flows[0][0].From).Outbound.Curve; d.regime.duration == 0 && len(curve) > 1 {
		first, last := curve[0], curve[len(curve)-1]
		return new(8 * float64(last.Bytes-first.Bytes) / (last.At - first.At).Seconds())
	}
	return cmp.Or(figures.ThroughputBPS, new(0.0))
}

// run takes a case over a probe's course, from one of its ends. The figures are nil if it failed.
func (d *doctor) run(ctx context.Context, p *Probe, from int, c *plan.Case) (*result.Traffic, *evidence.Run) {
	ends := pair{p.course.ends[from], p.course.ends[1-from]}
	a, b := d.nics[ends[0]], d.nics[ends[1]]
	connection := &c.Traffic[0].Connections[0]
	connection.From.Rail, connection.To.Rail, connection.From.Settings.QP.FlowLabel = a.Rail, b.Rail, p.FlowLabel
	whole := &plan.Plan{Lab: d.plan.Lab, Hosts: []plan.Host{d.plan.Hosts[a.Host], d.plan.Hosts[b.Host]}}
	t := trial.New(lab.Part(d.lab, a.Host, b.Host), whole, c, []lab.Host{d.hosts[a.Host], d.hosts[b.Host]}, 1, trial.Hooks{})
	outcome, run := t.Run(ctx), t.Evidence()
	p.lost[from], p.lost[1-from] = run.Lost[0], run.Lost[1]

	var resent uint64
	for host, nic := range ends {
		if report := run.Reports[host]; report != nil {
			count, _ := counters.Retransmits(report.Counters[d.nics[nic].Rail])
			resent += count
		}
	}
	p.Retransmits += resent
	for host, nic := range ends {
		if report := run.Reports[host]; report != nil {
			d.NICs[nic].countErrors(report.Counters[d.nics[nic].Rail], resent > 0 || outcome.Status != result.Pass)
		}
	}

	if outcome.Status == result.Pass {
		return outcome.Traffic[probeTraffic], run
	}
	if p.Error = outcome.Error; outcome.Failure != nil {
		p.Error = outcome.Failure.Message
	}
	p.notSetUp = outcome.Failure == nil && !noAnswer.MatchString(outcome.Error)
	return nil, run
}

// noAnswer is how connecting fails when the kernel cannot resolve the peer's address.
var noAnswer = regexp.MustCompile(`(?i)timed out|unreachable|no route|connecting took more`)

// noteLosses reports whether a probe lost an agent, and so says nothing of the link.
func (d *doctor) noteLosses(p *Probe) bool {
	for end, failure := range p.lost {
		if failure == nil {
			continue
		}
		host := d.nics[p.course.ends[end]].Host
		for i, nic := range d.nics {
			d.fit[i] = d.fit[i] && nic.Host != host
		}
		f := agentFinding(failure.Message)
		f.Fix = "The agent had started, so look for what ended it or cut it off: the host's kernel log, a job's limits, or the connection to the host."
		d.add(f, host)
	}
	return cmp.Or(p.lost[:]...) != nil
}

// again runs some of a probe anew, with nothing else running. It is nil if an agent is lost.
func (d *doctor) again(ctx context.Context, p *Probe, measure func(*Probe)) *Probe {
	if !d.canProbe(p.course) || ctx.Err() != nil {
		return nil
	}
	fresh := d.newProbe(p.course, p.Round)
	if measure(fresh); d.noteLosses(fresh) {
		return nil
	}
	return fresh
}

// Package doctor checks a lab without running its cases, and names the parts that are at fault.
//
//	host.go, oddities.go     each host alone, and the NICs that differ from the rest
//	cabling.go, schedule.go  where packets may go, and which NICs to probe in which round
//	workloads.go, probe.go   what a probe sends, and running it
//	judge.go, symptom.go     which probes are bad, and whether they still are when run alone
//	inquest.go, culprit.go   the parts that explain those, from package blame, and the words for them
//	plant.go                 faults to rehearse with, which no other file reads
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/rdmactl/rdmactl/internal/doctor/blame"
	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/topology"
)

// Options change a checkup. The zero value is the usual one.
type Options struct {
	Seed uint64
	// A transfer is slow below these shares of the median NIC's rate and of its link's.
	// Nil is for a share that suits the devices, and 0 for no such check.
	MedianShare, LinkShare *float64
	// Untraced has the lab keep its paths to itself, as a real fabric does.
	Untraced bool
	Faults   []plan.Fault // from FaultsOf
	Log      io.Writer    // gets a line for each slow step
}

// doctor holds the state of one call of Examine.
type doctor struct {
	Checkup
	lab     lab.Lab
	plan    *plan.Plan
	log     io.Writer
	hosts   []lab.Host
	nics    []plan.NIC // as Checkup.NICs
	fit     []bool     // by NIC: it can be probed
	cabling *cabling
	regime  regime
	blamed  []blame.Part // by the findings so far
}

// Examine checks each of a plan's hosts, and then probes the NICs that are fit for it.
// It runs none of the plan's cases. The error is for a lab that cannot be started or
// stopped as a whole.
func Examine(ctx context.Context, p *plan.Plan, o Options) (*Checkup, error) {
	o.Log = cmp.Or(o.Log, io.Discard)
	l, err := lab.Open(ctx, p, lab.Options{Log: o.Log})
	if err != nil {
		return nil, err
	}
	d := newDoctor(p, o.Log)
	d.lab, d.Lab.Description = l, l.Description()
	if err := d.examine(ctx, &o); err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &d.Checkup, l.Close()
}

func newDoctor(p *plan.Plan, log io.Writer) *doctor {
	d := &doctor{plan: p, log: log, nics: plan.NICs(p), Checkup: Checkup{Lab: draft.Result(p).Lab, Probes: []Probe{}, Findings: []health.Finding{}}}
	d.fit, d.Hosts = make([]bool, len(d.nics)), make([]HostCheckup, len(p.Hosts))
	uncabled := &topology.Graph{Hosts: len(d.nics)}
	for _, nic := range d.nics {
		name := plan.NICName(p, nic)
		d.NICs, uncabled.Nodes = append(d.NICs, NICCheckup{Name: name, Host: p.Hosts[nic.Host].Name, Rail: nic.Rail}), append(uncabled.Nodes, name)
	}
	d.topology = plan.Topology(p)
	d.cabling = newCabling(cmp.Or(d.topology, uncabled))
	return d
}

func (d *doctor) examine(ctx context.Context, o *Options) error {
	if err := d.examineHosts(ctx, o.Seed); err != nil {
		return err
	}
	if err := plant(ctx, d.lab, d.plan, d.hosts, o.Faults); err != nil {
		return fmt.Errorf("planting the faults: %w", err)
	}
	d.chooseRegime(o)
	schedule, err := d.newScheduler(ctx, o).schedule()
	if err != nil {
		return fmt.Errorf("tracing the paths: %w", err)
	}
	d.probeAll(ctx, schedule)
	d.judge(ctx)
	d.findRisingErrors()
	d.sumUp()
	return ctx.Err()
}

func (d *doctor) chooseRegime(o *Options) {
	switch {
	case d.Lab.Simulated:
		d.regime = onSimulator
	case slices.ContainsFunc(d.NICs, func(n NICCheckup) bool { return n.software }):
		d.regime = onSoftRoCE
	default:
		d.regime = onHardware
	}
	d.regime.medianShare, d.regime.linkShare = *cmp.Or(o.MedianShare, &d.regime.medianShare), *cmp.Or(o.LinkShare, &d.regime.linkShare)
}

// add records a finding about some hosts. One that differs from an earlier one
// only in its single host joins it.
func (d *doctor) add(f health.Finding, hosts ...int) {
	f.Hosts = []string{}
	for _, host := range hosts {
		f.Hosts = append(f.Hosts, d.plan.Hosts[host].Name)
	}
	at := slices.IndexFunc(d.Findings, func(other health.Finding) bool { return other.Message == f.Message && other.Fix == f.Fix })
	if at < 0 || len(hosts) != 1 {
		d.Findings = append(d.Findings, f)
		return
	}
	earlier := &d.Findings[at]
	earlier.Hosts, earlier.Suspects = slices.Compact(append(earlier.Hosts, f.Hosts...)), append(earlier.Suspects, f.Suspects...)
}

// addAt records a finding about some NICs, which are in order.
func (d *doctor) addAt(f health.Finding, nics ...int) {
	for _, nic := range nics {
		f.Suspects = append(f.Suspects, d.NICs[nic].Name)
	}
	d.add(f, d.hostsOf(nics)...)
}

func (d *doctor) hostsOf(nics []int) (hosts []int) {
	for _, nic := range nics {
		hosts = append(hosts, d.nics[nic].Host)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

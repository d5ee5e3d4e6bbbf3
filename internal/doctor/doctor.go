// Package doctor checks a lab without running its cases: each host alone (host.go),
// and then each pair of hosts (probe.go).
package doctor

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Checkup is what Examine found out about a lab.
type Checkup struct {
	Lab      result.Lab       `json:"lab"`
	Hosts    []HostCheckup    `json:"hosts"`
	Probes   []Probe          `json:"probes"`
	Findings []health.Finding `json:"findings"`
}

// HostCheckup is one host's part of a Checkup.
type HostCheckup struct {
	Name   string       `json:"name"`
	Ports  []verbs.Port `json:"ports"`  // all that the kernel has
	Chosen *ChosenPort  `json:"chosen"` // nil if none could be opened
	// LockedBytes is the most that any of the plan's cases locks.
	LockedBytes int64 `json:"locked_bytes"`
}

// ChosenPort is what a host would run on.
type ChosenPort struct {
	Device       string `json:"device"`
	Port         int    `json:"port"`
	Address      string `json:"address"`
	GIDIndex     int    `json:"gid_index"`
	MTU          int    `json:"mtu"`
	MemlockBytes *int64 `json:"memlock_bytes"` // nil if no limit binds the agent
}

// Healthy reports whether there is nothing worse than a warning.
func (c *Checkup) Healthy() bool {
	return !slices.ContainsFunc(c.Findings, func(f health.Finding) bool { return !f.Warning })
}

// doctor holds the state of one call of Examine.
type doctor struct {
	Checkup
	lab   lab.Lab
	plan  *plan.Plan
	log   io.Writer
	hosts []lab.Host
	fit   []bool // by host: it can be probed
}

// Examine checks each of a plan's hosts, and then probes every pair of those that
// are fit for it. It runs none of the plan's cases. The error is for a lab that
// cannot be started or stopped as a whole. Log, if not nil, gets a line for each
// slow step.
func Examine(ctx context.Context, p *plan.Plan, log io.Writer) (*Checkup, error) {
	if log == nil {
		log = io.Discard
	}
	l, err := lab.Open(ctx, p, lab.Options{Log: log})
	if err != nil {
		return nil, err
	}
	d := &doctor{lab: l, plan: p, log: log, Checkup: Checkup{Lab: draft.Result(p).Lab, Probes: []Probe{}, Findings: []health.Finding{}}}
	d.Lab.Description = l.Description()
	if err = d.examineHosts(ctx); err == nil {
		err = d.probePairs(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close())
	}
	return &d.Checkup, l.Close()
}

// add records a finding about some hosts. One that differs from an earlier one
// only in its single host joins it.
func (d *doctor) add(f health.Finding, hosts ...int) {
	for _, host := range hosts {
		f.Hosts = append(f.Hosts, d.plan.Hosts[host].Name)
	}
	at := slices.IndexFunc(d.Findings, func(other health.Finding) bool { return other.Message == f.Message && other.Fix == f.Fix })
	if at >= 0 && len(hosts) == 1 {
		d.Findings[at].Hosts = append(d.Findings[at].Hosts, f.Hosts...)
		return
	}
	d.Findings = append(d.Findings, f)
}

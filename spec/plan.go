package spec

import (
	"github.com/rdmactl/rdmactl/internal/metric"
	"github.com/rdmactl/rdmactl/internal/plan"
)

type (
	// Plan is a spec with every expression evaluated and every default filled in.
	Plan = plan.Plan
	// Case is one combination of a scenario's matrix.
	Case = plan.Case
	// Traffic is a workload with the connections that carry it.
	Traffic = plan.Traffic
	// Connection is one pair of queue pairs.
	Connection = plan.Connection
	// End is one end of a connection.
	End = plan.End
	// Fault is a fault with the host that suffers it.
	Fault = plan.Fault
	// Program is one of the user's commands, with the host that runs it.
	Program = plan.Program
	// Endpoint is what a program's command and env can read of a host.
	Endpoint = plan.Endpoint
	// Compare is a scenario's compare block, as it applies to one case.
	Compare = plan.Compare
	// Metric is a figure to compare.
	Metric = metric.Metric

	// Lab is what the hosts run on.
	Lab = plan.Lab
	// LabKind is a way to run hosts.
	LabKind = plan.LabKind
	// Host is one logical host, with what the lab says about it.
	Host = plan.Host
	// Launch is where and how a host's agent is started.
	Launch = plan.Launch
)

// The kinds of lab.
const (
	LabSim       = plan.LabSim
	LabVM        = plan.LabVM
	LabLocal     = plan.LabLocal
	LabSSH       = plan.LabSSH
	LabContainer = plan.LabContainer
	LabSlurm     = plan.LabSlurm
	LabCommand   = plan.LabCommand
)

// DefaultTolerance is the change that counts as none, where no other is given.
const DefaultTolerance = plan.DefaultTolerance

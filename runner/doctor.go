package runner

import (
	"context"
	"io"

	"github.com/rdmactl/rdmactl/internal/doctor"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/spec"
)

// Doctor checks each of a plan's hosts, probes the NICs that are fit for it,
// and names the parts that explain what is wrong. It runs none of the plan's cases. The error is for a lab that
// cannot be started or stopped as a whole. Log, if not nil, gets a line for each
// slow step.
func Doctor(ctx context.Context, plan *spec.Plan, log io.Writer) (*Checkup, error) {
	return doctor.Examine(ctx, plan, doctor.Options{Seed: 1, Log: log})
}

type (
	// Checkup is what Doctor found out about a lab.
	Checkup = doctor.Checkup
	// HostCheckup is one host's part of a Checkup.
	HostCheckup = doctor.HostCheckup
	// ChosenPort is what a host would run on.
	ChosenPort = doctor.ChosenPort
	// NICCheckup is one NIC's part of a Checkup.
	NICCheckup = doctor.NICCheckup
	// Probe is the outcome of echoing messages between two NICs, and then of a transfer each way.
	Probe = doctor.Probe
	// Finding is something wrong with a lab, and what to do about it.
	Finding = health.Finding
	// FindingKind names a Finding for scripts.
	FindingKind = health.Kind
)

// The kinds of finding.
const (
	FindingNoAgent       = health.NoAgent
	FindingNoLibrary     = health.NoLibrary
	FindingNoProvider    = health.NoProvider
	FindingNoDevice      = health.NoDevice
	FindingDeviceBusy    = health.DeviceBusy
	FindingLinkDown      = health.LinkDown
	FindingNoUsableGID   = health.NoUsableGID
	FindingSparseGIDs    = health.SparseGIDs
	FindingNoPartition   = health.NoPartition
	FindingUnsupported   = health.Unsupported
	FindingMemlock       = health.Memlock
	FindingNamespace     = health.Namespace
	FindingDifferentMTUs = health.DifferentMTUs
	FindingProbeSetUp    = health.ProbeSetUp
	FindingUnreachable   = health.Unreachable
	FindingLargePackets  = health.LargePackets
	FindingSlow          = health.Slow
	FindingLowBandwidth  = health.LowBandwidth
	FindingPacketLoss    = health.PacketLoss
	FindingOddOneOut     = health.OddOneOut
	FindingRisingErrors  = health.RisingErrors
)

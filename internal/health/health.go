// Package health has what can be wrong with a lab, and the cheap checks of a host that
// every run on a real lab starts with. Package doctor makes the rest.
package health

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Finding is something wrong with a lab, and what to do about it.
type Finding struct {
	Kind Kind `json:"kind"`
	// Warning marks what does not keep the plan from running.
	Warning bool     `json:"warning"`
	Hosts   []string `json:"hosts"`
	Message string   `json:"message"`
	Fix     string   `json:"fix"`
	// Suspects names the NICs, cables and switches that it is about. Where probes are
	// the evidence, one of them is at fault, and the probes cannot tell which.
	Suspects []string `json:"suspects,omitempty"`
}

// Kind names a Finding for scripts.
type Kind string

// The kinds of finding.
const (
	NoAgent       Kind = "no_agent"
	NoLibrary     Kind = "no_library"
	NoProvider    Kind = "no_provider"
	NoDevice      Kind = "no_device"
	DeviceBusy    Kind = "device_busy"
	LinkDown      Kind = "link_down"
	NoUsableGID   Kind = "no_usable_gid"
	NoPartition   Kind = "no_partition"
	Unsupported   Kind = "unsupported_device"
	SparseGIDs    Kind = "sparse_gid_table"
	Memlock       Kind = "low_memlock"
	Namespace     Kind = "private_namespace"
	DifferentMTUs Kind = "different_mtus"
	NothingProbed Kind = "nothing_probed"
	ProbeSetUp    Kind = "probe_not_set_up"
	Unreachable   Kind = "unreachable"
	LargePackets  Kind = "large_packets_lost"
	Slow          Kind = "slow"
	LowBandwidth  Kind = "low_bandwidth"
	PacketLoss    Kind = "packet_loss"
	OddOneOut     Kind = "odd_one_out"
	RisingErrors  Kind = "rising_errors"
)

// Refusal is the error for a finding that keeps a plan from running. The finding may be nil.
func Refusal(f *Finding) error {
	if f == nil || f.Warning {
		return nil
	}
	return fmt.Errorf("%s %s", f.Message, f.Fix)
}

// RaiseMemlock is the part of a fix that suits any need of locked memory.
const RaiseMemlock = "Raise the hard limit (memlock in /etc/security/limits.conf, LimitMEMLOCK=infinity for a systemd service such as slurmd, " +
	"--ulimit memlock=-1:-1 for a container)"

// CheckMemlock finds a limit that is below what something needs to lock.
func CheckMemlock(h control.Health, need int64, by string) *Finding {
	if h.Memlock == nil || need <= *h.Memlock {
		return nil
	}
	return &Finding{
		Kind:    Memlock,
		Message: fmt.Sprintf("The memlock limit is %s, and %s locks %s.", quantity.FormatBytes(*h.Memlock), by, quantity.FormatBytes(need)),
		Fix:     RaiseMemlock + ".",
	}
}

// CheckJobMemlock is CheckMemlock for a job of the user's, whose settings can be changed.
func CheckJobMemlock(h control.Health, job *control.Job, by string) *Finding {
	f := CheckMemlock(h, job.LockedBytes(), by)
	if f == nil {
		return nil
	}
	f.Fix = RaiseMemlock + ", or use fewer connections or smaller messages."
	if settings := traffic.SettingsThatFit(job.Traffic, *h.Memlock); settings != "" {
		f.Fix = RaiseMemlock + ", or use these settings, which fit: " + settings + "."
	}
	return f
}

// CheckNamespace finds Soft-RoCE in a network namespace where it cannot work.
func CheckNamespace(h control.Health, device *verbs.Info) *Finding {
	switch h.Network {
	case control.NetworkDeaf:
		return &Finding{
			Kind:    Namespace,
			Message: device.Name + " is Soft-RoCE on an interface in a private network namespace, where it receives nothing.",
			Fix:     "Make the device on an interface of the machine's first namespace, and run the agent there too (--network host for a container).",
		}
	case control.NetworkApart:
		return &Finding{
			Kind: Namespace, Warning: true,
			Message: "The agent is in a private network namespace, apart from the interface of " + device.Name + ", so tcp and rdma_cm cannot use its address.",
			Fix:     "Run the agent in the machine's first namespace (--network host for a container).",
		}
	}
	return nil
}

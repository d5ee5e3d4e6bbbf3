package doctor

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// symptom is a way in which a probe goes wrong.
type symptom struct {
	health.Finding
	says   string
	detail func(*Probe) string
	// onInfiniBand replaces a fix that is only for RoCE.
	onInfiniBand string
}

func probeError(p *Probe) string { return p.Error }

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
		says: "Nothing passes", detail: probeError,
		onInfiniBand: "Check the cables, and that the ports are in one subnet and one partition.",
	}
	losesLargePackets = symptom{
		Finding: health.Finding{
			Kind: health.LargePackets,
			Fix:  "Raise the MTU of each switch port on the path to that of the hosts' interfaces, or lower theirs with `ip link set NETDEV mtu BYTES`.",
		},
		says: "Only small packets pass", detail: probeError,
		onInfiniBand: "Look for a switch port on the path that has a smaller MTU than the hosts' ports, or that counts errors.",
	}
	losesPackets = symptom{
		Finding: health.Finding{
			Kind: health.PacketLoss,
			Fix:  "Read the error and discard counters of the switch ports there. Clean, reseat or swap the cable and its transceivers, and check that PFC is on for the priority in use.",
		},
		says: "Packets are lost",
		detail: func(p *Probe) string {
			return fmt.Sprintf("A probe of %s and %s had %s.", p.NICs[0], p.NICs[1], quantity.FormatCount(int(p.Retransmits), "retransmission"))
		},
		onInfiniBand: "Read the error and discard counters of the switch ports there. Clean, reseat or swap the cable and its transceivers.",
	}
	lowBandwidth = symptom{
		Finding: health.Finding{
			Kind: health.LowBandwidth,
			Fix:  "See what rate the ports there have agreed on, and swap the cable. If a NIC stays slow with a sound cable and switch port, check its PCIe slot, and then replace it.",
		},
		says: "Bandwidth is low",
	}
	slowRoundTrips = symptom{
		Finding: health.Finding{
			Kind: health.Slow, Warning: true,
			Fix: "Compare the ports' rates, look for errors and pause frames on the path, and see whether the hosts are busy.",
		},
		says: "Round trips are far slower than the rest",
	}
)

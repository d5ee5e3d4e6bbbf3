package doctor

import (
	"fmt"
	"slices"

	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/topology"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Checkup is what Examine found out about a lab.
type Checkup struct {
	Lab      result.Lab       `json:"lab"`
	Hosts    []HostCheckup    `json:"hosts"`
	NICs     []NICCheckup     `json:"nics"`
	Probes   []Probe          `json:"probes"`
	Findings []health.Finding `json:"findings"`
	// Notes say what the probes were held to, and what they could not see.
	Notes []string `json:"notes"`

	topology *topology.Graph
}

// Topology is the cabling that a checkup went by, or nil if there was none.
func Topology(c *Checkup) *topology.Graph { return c.topology }

// HostCheckup is one host's part of a Checkup.
type HostCheckup struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	Ports  []verbs.Port      `json:"ports"`  // all that the kernel has
	Chosen *ChosenPort       `json:"chosen"` // for its first rail; nil if none could be opened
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

// NICCheckup is one rail of one host.
type NICCheckup struct {
	Name   string      `json:"name"`
	Host   string      `json:"host"`
	Rail   int         `json:"rail"`
	Chosen *ChosenPort `json:"chosen"` // nil if it could not be opened

	// These are empty where the kernel does not give them.
	Model     string `json:"model,omitempty"`
	Firmware  string `json:"firmware,omitempty"`
	Driver    string `json:"driver,omitempty"`
	PCIeWidth int    `json:"pcie_width,omitempty"`
	PCIeSpeed string `json:"pcie_speed,omitempty"`

	// The medians over its probes, or nil if it has none. The latency is a small message's round trip.
	SendBPS    *float64 `json:"send_bps"`
	ReceiveBPS *float64 `json:"receive_bps"`
	LatencyNS  *int64   `json:"latency_ns"`
	// Errors are the error counters that rose during its probes, and by how much.
	Errors map[string]uint64 `json:"errors,omitempty"`

	software bool
	portRate float64 // 0 if it is not known
	// ownErrors says that some of the Errors do not follow from packets that were lost elsewhere.
	ownErrors bool
}

// Probe is the outcome of echoing messages between two NICs, and then of a transfer each way.
type Probe struct {
	Hosts [2]string `json:"hosts"`
	NICs  [2]string `json:"nics"`
	Round int       `json:"round"`
	// The median round trips, or nil where the messages did not get through.
	SmallNS *int64 `json:"small_ns"`
	LargeNS *int64 `json:"large_ns"`
	// BandwidthBPS and Paths are from each of the two NICs to the other. A path is empty unless it is known.
	BandwidthBPS [2]*float64 `json:"bandwidth_bps"`
	Paths        [2]string   `json:"paths"`
	FlowLabel    int         `json:"flow_label"`
	Retransmits  uint64      `json:"retransmits"`
	Error        string      `json:"error,omitempty"`

	course *course
	lost   [2]*result.Failure
	// notSetUp says that the error came before anything was sent.
	notSetUp bool
}

// Healthy reports whether there is nothing worse than a warning.
func (c *Checkup) Healthy() bool {
	return !slices.ContainsFunc(c.Findings, func(f health.Finding) bool { return !f.Warning })
}

func (d *doctor) notef(format string, args ...any) {
	d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
}

// sumUp gives each NIC its medians, and says how much of the fabric the probes saw.
func (d *doctor) sumUp() {
	type figures struct {
		sent, received []float64
		trips          []int64
	}
	all := make([]figures, len(d.NICs))
	for _, p := range d.Probes {
		for end, nic := range p.course.ends {
			f := &all[nic]
			f.sent, f.received, f.trips = withValue(f.sent, p.BandwidthBPS[end]), withValue(f.received, p.BandwidthBPS[1-end]), withValue(f.trips, p.SmallNS)
		}
	}
	for i, f := range all {
		n := &d.NICs[i]
		n.SendBPS, n.ReceiveBPS, n.LatencyNS = medianOrNil(f.sent), medianOrNil(f.received), medianOrNil(f.trips)
	}
	if len(d.Hosts) > mostForAllPairs {
		d.notef("With more than %d hosts, pairs are sampled: each NIC meets about %d peers, or more where an uplink needs it.", mostForAllPairs, sampledPeers)
	}
	d.noteCoverage()
	if len(d.Probes) == 0 && d.Healthy() { // a problem would be reason enough
		d.addAt(health.Finding{
			Kind: health.NothingProbed, Warning: true,
			Message: "No pair of NICs could be probed, so nothing shows that the fabric works.",
			Fix:     "Give doctor a spec with at least two hosts that can reach each other.",
		}, d.allNICs()...)
	}
}

func (d *doctor) allNICs() (all []int) {
	for nic := range d.NICs {
		all = append(all, nic)
	}
	return all
}

func (d *doctor) noteCoverage() {
	if !d.cabling.declared() {
		d.notef("The spec has no topology, so a fault can be put down to a NIC or a pair, and not to a cable or a switch.")
		return
	}
	crossed, known := make(coverage, d.cabling.Ports()), true
	for _, p := range d.Probes {
		crossed.add(p.course)
		known = known && p.course.ways[0].known && p.course.ways[1].known
	}
	least, how := float64(1), "Each probe's path is known. They crossed %d of %s both ways."
	if !known {
		least, how = likelyCrossings, "The switches' hash is not known, so cables and switches that share the same flows cannot be told apart. "+
			"The probes had enough flow labels to cross %d of %s both ways, each with a chance above 99%%."
	}
	var missed []string
	for i, cable := range d.cabling.Cables {
		if forward := topology.Forward(i); min(crossed[forward], crossed[forward.Reverse()]) < least {
			missed = append(missed, cable.Name)
		}
	}
	d.notef(how, len(d.cabling.Cables)-len(missed), quantity.FormatCount(len(d.cabling.Cables), "cable"))
	if len(missed) > 0 {
		d.notef("These cables went untested, or may have: %s.", some(missed))
	}
}

func withValue[T any](values []T, value *T) []T {
	if value == nil {
		return values
	}
	return append(values, *value)
}

func medianOrNil[T int64 | float64](values []T) *T {
	if len(values) == 0 {
		return nil
	}
	return new(median(values))
}

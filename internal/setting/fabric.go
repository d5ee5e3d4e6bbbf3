package setting

import (
	"fmt"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/network"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/topology"
)

type (
	ofLink[V any]   = Attribute[topology.Cable, V]
	ofFabric[V any] = Attribute[network.Config, V]
)

// PairBlocks deals the longer of a link's two lists onto the shorter, in runs.
const PairBlocks Pairing = "blocks"

var (
	nodes   = Type[[]int]{Name: "hosts or switches"}
	bitRate = Type[float64]{Name: "bit rate", Parse: hcleval.BitRate, Show: quantity.FormatBitRate}
	// lineRate keeps a packet's time within what the simulator's clock can tell apart.
	lineRate = Type[float64]{Name: "bit rate", Range: "1kbit/s to 100Tbit/s", Show: quantity.FormatBitRate, Parse: func(v cty.Value) (float64, error) {
		rate, err := hcleval.BitRate(v)
		if err == nil && (rate < 1e3 || rate > 100e12) {
			err = hcleval.Expected("a bit rate from 1kbit/s to 100Tbit/s", v)
		}
		return rate, err
	}}
	bufferSize = size(network.MaxPacket, 64<<30)
	nicTimer   = between(time.Microsecond, time.Second)
)

func between(least, most time.Duration) Type[time.Duration] {
	limits := quantity.FormatDuration(least) + " to " + quantity.FormatDuration(most)
	return durations(limits, func(v cty.Value) (time.Duration, error) {
		d, err := hcleval.Duration(v)
		if err == nil && (d < least || d > most) {
			err = hcleval.Expected("a duration from "+limits, v)
		}
		return d, err
	})
}

// The attributes of a link block that say which cables it has.
var (
	LinkFrom = ofLink[[]int]{
		Name: "from", Type: nodes, Required: true, Doc: "One end of the cables: a host, a [rail](rails.md), a switch, or a list of these. One may appear twice",
	}
	LinkTo    = ofLink[[]int]{Name: "to", Type: nodes, Required: true, Doc: "The other end, in the same form"}
	LinkPairs = ofLink[Pairing]{
		Name: "pairing", Type: oneOf(PairAll, PairZip, PairShift, PairPermutation, PairBlocks), Default: "all",
		Doc: "Which of them a cable joins. `blocks` deals the longer list onto the shorter in runs, and the rest are as in a `traffic`",
	}
)

// Link is the attributes of a link block.
var Link = Table[topology.Cable]{"link", []Setting[topology.Cable]{
	LinkFrom, LinkTo, LinkPairs,
	ofLink[int]{Name: Offset.Name, Type: count(-plan.MaxHosts, plan.MaxHosts), Default: Offset.Default, Doc: Offset.Doc},
	ofLink[float64]{
		Name: "bandwidth", Type: lineRate, Default: "100Gbit/s", Doc: "Of each cable, each way",
		Field: func(c *topology.Cable) *float64 { return &c.Bandwidth },
	},
	ofLink[time.Duration]{
		Name: "latency", Type: between(0, 10*time.Second), Default: "1us", Doc: "Of each cable, one way",
		Field: func(c *topology.Cable) *time.Duration { return &c.Latency }, Shown: always[topology.Cable],
	},
}}

const byRate = " for each 40 Gbit/s"

// Fabric is the attributes of a fabric block.
var Fabric = Table[network.Config]{"fabric", []Setting[network.Config]{
	ofFabric[bool]{
		Name: "pfc", Type: boolean, Default: "true", Doc: "A switch pauses a port whose packets fill its buffer. If false, it drops them",
		Field: func(c *network.Config) *bool { return &c.PFC }, Shown: always[network.Config],
	},
	ofFabric[[]int]{
		Name: "lossless_priorities", Type: priorities, Otherwise: "all", Doc: "Those that PFC pauses. A packet's priority is its `traffic_class` divided by 32",
		Field: func(c *network.Config) *[]int { return &c.Lossless }, Idle: withoutPFC,
	},
	ofFabric[int]{
		Name: "buffer_size", Type: bufferSize, Otherwise: "12 MB" + byRate + " of the switch's fastest link", Doc: "What a switch's ports share. PFC's headroom comes on top",
		Field: func(c *network.Config) *int { return &c.BufferSize },
	},
	ofFabric[int]{
		Name: "pause_threshold", Type: bufferSize, Otherwise: "an eighth of the free buffer", Doc: "How much a switch holds from one port and priority before it pauses them",
		Field: func(c *network.Config) *int { return &c.PauseThreshold }, Idle: withoutPFC,
	},
	ofFabric[topology.Routing]{
		Name: "routing", Type: oneOf(topology.Shortest, topology.UpDown), Default: "shortest", Doc: "Which [paths](#paths) a flow may take",
		Field: func(c *network.Config) *topology.Routing { return &c.Routing },
	},
	ofFabric[bool]{
		Name: "polarised", Type: boolean, Default: "false", Doc: "All switches hash alike, so a flow's choice of [path](#paths) at one tier decides that at the next",
		Field: func(c *network.Config) *bool { return &c.Polarised },
	},
	ofFabric[network.Control]{
		Name: "congestion_control", Type: oneOf(network.NoControl, network.DCQCN), Default: "none", Doc: "The attributes below are only for `dcqcn`",
		Field: func(c *network.Config) *network.Control { return &c.Control },
	},
	ofFabric[int]{
		Name: "ecn_min", Type: size(1, 64<<30), Otherwise: "5 kB" + byRate, Doc: "Kmin: a queue that is no deeper marks nothing",
		Field: func(c *network.Config) *int { return &c.ECNMin }, Idle: withoutDCQCN,
	},
	ofFabric[int]{
		Name: "ecn_max", Type: size(1, 64<<30), Otherwise: "200 kB" + byRate, Doc: "Kmax: a queue that is deeper marks every packet",
		Field: func(c *network.Config) *int { return &c.ECNMax }, Idle: withoutDCQCN,
	},
	ofFabric[float64]{
		Name: "ecn_probability", Type: positive(1), Default: "0.01", Doc: "Pmax: the chance of a mark at `ecn_max`",
		Field: func(c *network.Config) *float64 { return &c.ECNProbability }, Idle: withoutDCQCN,
	},
	ofFabric[time.Duration]{
		Name: "cnp_interval", Type: nicTimer, Default: "50us", Doc: "A receiver sends a flow at most one CNP in this time",
		Field: func(c *network.Config) *time.Duration { return &c.CNPInterval }, Idle: withoutDCQCN,
	},
	ofFabric[float64]{
		Name: "alpha_gain", Type: positive(1), Default: "0.00390625", Doc: "g: the weight of the latest news in a sender's estimate of congestion",
		Field: func(c *network.Config) *float64 { return &c.Gain }, Idle: withoutDCQCN,
	},
	ofFabric[time.Duration]{
		Name: "alpha_timer", Type: nicTimer, Default: "55us", Doc: "That estimate decays each time this passes with no CNP",
		Field: func(c *network.Config) *time.Duration { return &c.AlphaTimer }, Idle: withoutDCQCN,
	},
	ofFabric[time.Duration]{
		Name: "increase_timer", Type: nicTimer, Default: "55us", Doc: "A sender raises its rate each time this passes with no CNP",
		Field: func(c *network.Config) *time.Duration { return &c.IncreaseTimer }, Idle: withoutDCQCN,
	},
	ofFabric[int]{
		Name: "increase_bytes", Type: bufferSize, Otherwise: "10 MB" + byRate, Doc: "It also does so each time it has sent this much with no CNP",
		Field: func(c *network.Config) *int { return &c.ByteCounter }, Idle: withoutDCQCN,
	},
	ofFabric[float64]{
		Name: "increase_step", Type: lineRate, Otherwise: "40 Mbit/s" + byRate, Doc: "The additive increase",
		Field: func(c *network.Config) *float64 { return &c.Increase }, Idle: withoutDCQCN,
	},
}}

var priorities = Type[[]int]{
	Name: "list", Range: fmt.Sprintf("0 to %d", network.Priorities-1),
	Show: func(list []int) string { return strings.ReplaceAll(fmt.Sprint(list), " ", ",") },
	Parse: func(v cty.Value) ([]int, error) {
		list, err := hcleval.ListOf(hcleval.Integer(0, network.Priorities-1))(v)
		if err == nil && len(list) == 0 {
			err = hcleval.Expected("at least one priority, or else pfc = false", v)
		}
		return list, err
	},
}

func withoutPFC(c *network.Config) string {
	return unless(c.PFC, "with pfc = false, nothing is paused")
}

func withoutDCQCN(c *network.Config) string {
	return unless(c.Control == network.DCQCN, `it is only for congestion_control = "dcqcn"`)
}

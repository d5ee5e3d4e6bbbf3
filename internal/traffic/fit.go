package traffic

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/msgr"
)

// A knob is a setting that locks memory, and that can be lowered with no other change to a spec.
type knob struct {
	block, name string
	isSize      bool
	// field is nil where the knob does not apply.
	field func(*Part, *msgr.Settings) *int
	least func(*msgr.Settings) int
}

const (
	leastSegment = 1 << 10
	leastQueue   = 4
)

func atLeast(n int) func(*msgr.Settings) int { return func(*msgr.Settings) int { return n } }

func fieldIf(applies bool, field *int) *int {
	if applies {
		return field
	}
	return nil
}

var knobs = []knob{
	{name: "depth", least: atLeast(1), field: func(p *Part, _ *msgr.Settings) *int { return &p.Depth }},
	{
		block: "qp", name: "send_depth",
		field: func(_ *Part, s *msgr.Settings) *int { return &s.QP.SendDepth },
		least: func(s *msgr.Settings) int { return max(leastQueue, s.QP.SignalEvery) },
	},
	{
		block: "qp", name: "recv_depth", least: atLeast(leastQueue),
		field: func(_ *Part, s *msgr.Settings) *int { // a window is tied to its receives
			return fieldIf(s.FlowControl.Window == 0 && s.QP.SRQDepth == 0, &s.QP.RecvDepth)
		},
	},
	{
		block: "segmentation", name: "size", isSize: true, least: atLeast(leastSegment),
		field: func(p *Part, s *msgr.Settings) *int {
			return fieldIf(pattern.Of(p.Pattern).Traits().Carrier == messenger.Connections, &s.Segmentation.Size)
		},
	},
	{
		block: "segmentation", name: "ring_size", isSize: true, least: atLeast(2 * leastSegment),
		field: func(_ *Part, s *msgr.Settings) *int {
			return fieldIf(s.Segmentation.Transfer == msgr.TransferWriteImm, &s.Segmentation.RingSize)
		},
	},
}

// fitting is one traffic of a host, with the values that have been chosen for it.
type fitting struct {
	parts  []Part
	values []int // by knob; 0 where it is as the spec has it
}

// SettingsThatFit words settings with which a host's parts lock no more than the limit.
// It is "" if it finds none.
func SettingsThatFit(parts []Part, limit int64) string {
	var all []*fitting
	for i, p := range parts {
		if i == 0 || p.Index != parts[i-1].Index {
			all = append(all, &fitting{values: make([]int, len(knobs))})
		}
		last := all[len(all)-1]
		last.parts = append(last.parts, p)
	}
	for lockedBy(all) > limit {
		if !halveTheLargest(all) {
			return ""
		}
	}
	var changes []string
	for _, f := range all {
		if words := f.String(); words != "" {
			changes = append(changes, fmt.Sprintf("in traffic %q, %s", f.parts[0].Name, words))
		}
	}
	return strings.Join(changes, "; ")
}

func lockedBy(all []*fitting) (total int64) {
	for _, f := range all {
		for _, p := range f.changed() {
			total += p.LockedBytes()
		}
	}
	return total
}

// halveTheLargest takes the step that saves most, and reports whether any saves.
func halveTheLargest(all []*fitting) bool {
	var best *int
	var bestValue int
	lowest := lockedBy(all)
	for _, f := range all {
		for k := range knobs {
			was := f.values[k]
			if f.values[k] = f.halved(&knobs[k]); f.values[k] > 0 && f.ringHoldsItsSegments() {
				if locked := lockedBy(all); locked < lowest {
					best, bestValue, lowest = &f.values[k], f.values[k], locked
				}
			}
			f.values[k] = was
		}
	}
	if best != nil {
		*best = bestValue
	}
	return best != nil
}

// changed is a copy of the parts with the chosen values at both ends, as a traffic's own block would put them.
func (f *fitting) changed() []Part {
	parts := slices.Clone(f.parts)
	for i := range parts {
		parts[i].Connections = slices.Clone(parts[i].Connections)
		for j := range parts[i].Connections {
			c := &parts[i].Connections[j]
			c.Local, c.Peer = new(*c.Local), new(*c.Peer)
		}
	}
	eachEnd(parts, func(p *Part, s *msgr.Settings) {
		for k, value := range f.values {
			if field := knobs[k].field(p, s); field != nil && value > 0 {
				*field = value
			}
		}
	})
	return parts
}

func eachEnd(parts []Part, visit func(*Part, *msgr.Settings)) {
	for i := range parts {
		for _, c := range parts[i].Connections {
			visit(&parts[i], c.Local)
			visit(&parts[i], c.Peer)
		}
	}
}

// halved is the knob's next lower value, or 0 if it has none.
func (f *fitting) halved(k *knob) int {
	var most, least int
	eachEnd(f.changed(), func(p *Part, s *msgr.Settings) {
		if field := k.field(p, s); field != nil {
			most, least = max(most, *field), max(least, k.least(s))
		}
	})
	if most <= least {
		return 0
	}
	return max(most/2, least)
}

func (f *fitting) ringHoldsItsSegments() bool {
	holds := true
	eachEnd(f.changed(), func(_ *Part, s *msgr.Settings) {
		holds = holds && (s.Segmentation.Transfer != msgr.TransferWriteImm || s.Segmentation.RingSize >= 2*s.Segmentation.Size)
	})
	return holds
}

func (f *fitting) String() string {
	var settings []string
	for i, k := range knobs {
		value := strconv.Itoa(f.values[i])
		if k.isSize && f.values[i]%leastSegment == 0 {
			value = fmt.Sprintf(`"%dKiB"`, f.values[i]/leastSegment)
		}
		if f.values[i] > 0 {
			settings = append(settings, strings.TrimPrefix(k.block+".", ".")+k.name+" = "+value)
		}
	}
	return strings.Join(settings, " and ")
}

package spec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/agent/task"
	"github.com/rdmactl/rdmactl/internal/rules"
)

var pattern = oneOf(
	task.PatternStream, task.PatternPingPong, task.PatternRPC, task.PatternWriteFlush, task.PatternDatagram,
	task.PatternRawWrite, task.PatternRawRead, task.PatternRawSend, task.PatternRawAtomic)

// trafficReader resolves one traffic block of one case.
type trafficReader struct {
	scope
	parent   *caseReader
	workload task.Workload
	from, to *endSettings
}

func (r *caseReader) readTraffic(s scope) Traffic {
	before := r.failures
	t := trafficReader{scope: s, parent: r}
	t.readWorkload()
	layout := readLayout(s)
	base := get(s, "profile", s.profileReference)
	t.from = t.readEnd(base, get(s, "from_profile", s.profileReference))
	t.to = t.readEnd(base, get(s, "to_profile", s.profileReference))
	depth := get(s, "depth", queueDepth)
	if r.failures > before || s.damaged {
		if !s.muted {
			s.giveBenefitOfDoubt(s.attrs, t.from.given, t.to.given)
		}
		return Traffic{}
	}

	t.from.finish(s.loader, t.workload.Pattern)
	t.to.finish(s.loader, t.workload.Pattern)
	if s.muted {
		return Traffic{}
	}
	t.workload.Depth = depth.or(t.from.QP.SendDepth)
	if t.workload.Pattern == task.PatternPingPong {
		t.workload.Depth = depth.or(1)
	}
	pairs := t.pairs(layout)
	t.checkWorkload()
	if t.workload.Pattern == task.PatternDatagram {
		t.checkDatagram(layout, len(pairs))
	}
	if len(pairs) == 0 || !t.checkEndsAgree(pairs) {
		return Traffic{}
	}
	return Traffic{Workload: t.workload, Connections: t.connect(pairs, layout.connections)}
}

func (t *trafficReader) readWorkload() {
	s, l := t.scope, t.loader
	w := task.Workload{
		Name:          s.name(),
		Pattern:       get(s, "pattern", pattern).or(task.PatternStream),
		Messages:      get(s, "messages", messageCount).value,
		Bidirectional: get(s, "bidirectional", boolean).value,
		Rate:          get(s, "rate", positive(1e9)).value,
	}
	size := task.Size{Label: "4KiB", Bytes: 4096, Weight: 1}
	if w.Pattern == task.PatternRawAtomic {
		size.Label, size.Bytes = "8", task.AtomicSize
	}
	w.Sizes = get(s, "size", sizes).or(task.Sizes{size})
	w.Verify = get(s, "verify", boolean).or(!w.Pattern.Raw())
	w.ConsumeTime = onlyIf(l, get(s, "consume_time", duration), 0,
		!w.Pattern.OneSided(), "the application at the far end sees nothing of a one-sided verb")
	w.ReplySizes = onlyIf(l, get(s, "reply_size", sizes), task.Sizes{{Label: "64", Bytes: 64, Weight: 1}},
		w.Pattern == task.PatternRPC, `only pattern = "rpc" has replies of their own size`)
	w.PersistPath = onlyIf(l, get(s, "persist_path", nonEmptyText), "",
		w.Pattern == task.PatternWriteFlush, `only pattern = "write_flush" persists data`)
	w.Arrivals = onlyIf(l, get(s, "arrivals", oneOf(task.ArrivalsUniform, task.ArrivalsPoisson)), task.ArrivalsUniform,
		w.Rate > 0, "without a rate, each message is sent as soon as there is room")
	t.workload = w
}

// readEnd layers the traffic's profile, its own blocks, and one end's profile.
func (t *trafficReader) readEnd(base, last option[*block]) *endSettings {
	e := newEndSettings()
	if base.given() {
		e.apply(scope{t.loader, base.value, t.parent.ctx})
	}
	e.apply(t.scope)
	if last.given() {
		e.apply(scope{t.loader, last.value, t.parent.ctx})
	}
	return e
}

var messageSize = byteSize(0, rules.MaxMessageSize)

// sizes parses one size, or a map from sizes to their weights.
func sizes(v cty.Value) (mix task.Sizes, err error) {
	if isSequence(v) {
		return nil, expected(`one size, or weights such as { "4KiB" = 9, "4MiB" = 1 }`, v)
	}
	if !isMapping(v) {
		n, err := messageSize(v)
		return task.Sizes{{Label: describe(v), Bytes: n, Weight: 1}}, err
	}
	for key, weight := range v.Elements() {
		size := task.Size{Label: key.AsString()}
		if size.Bytes, err = messageSize(key); err != nil {
			return nil, err
		}
		if weight.IsNull() || describe(weight) == "0" {
			continue
		}
		if size.Weight, err = positive(math.MaxInt64)(weight); err != nil {
			return nil, fmt.Errorf("the weight of %q: %w", size.Label, err)
		}
		mix = append(mix, size)
	}
	if len(mix) == 0 {
		return nil, errors.New("at least one size needs a weight above 0")
	}
	slices.SortStableFunc(mix, func(a, b task.Size) int { return cmp.Compare(a.Bytes, b.Bytes) })
	for i, size := range mix[1:] {
		if size.Bytes == mix[i].Bytes {
			return nil, fmt.Errorf("%q and %q are the same size", mix[i].Label, size.Label)
		}
	}
	return mix, nil
}

func (t *trafficReader) checkWorkload() {
	w := t.workload
	if w.Messages == 0 && !t.parent.timed {
		t.errorf(t.at, "Traffic that never ends", "Give the traffic %q a number of messages, or its scenario a duration.", w.Name)
	}
	if w.Pattern == task.PatternPingPong && w.Depth != 1 {
		t.errorf(t.placeOf("depth"), "Invalid depth", `pingpong has one message outstanding. For more, use pattern = "rpc".`)
	}
	if w.Pattern == task.PatternWriteFlush && w.Sizes[0].Bytes == 0 {
		t.errorf(t.placeOf("size"), "Invalid size", "write_flush needs at least 1 byte to write.")
	}
	if w.Pattern == task.PatternRawAtomic && (len(w.Sizes) > 1 || w.Sizes[0].Bytes != task.AtomicSize) {
		t.errorf(t.placeOf("size"), "Invalid size", "An atomic is always %d bytes.", task.AtomicSize)
	}
	if w.PersistPath != "" {
		file := path.Clean(w.PersistPath)
		if other, taken := t.parent.persisted[file]; taken {
			t.errorf(t.placeOf("persist_path"), "Shared persist_path", "The traffic %q writes to %s at the same time. Give each its own file.", other, file)
		}
		t.parent.persisted[file] = w.Name
	}
}

func (t *trafficReader) checkDatagram(layout layout, links int) {
	w := t.workload
	if layout.connections != 1 {
		t.errorf(t.placeOf("connections"), "Invalid connections", "datagram uses one queue pair a host, so connections must be 1.")
	}
	limit := cmp.Or(rules.PathMTU(&t.from.QP, &t.to.QP), maxDatagramSize)
	if w.Sizes.Largest() > limit {
		t.errorf(t.placeOf("size"), "Invalid size", "A datagram is one packet, and %d bytes is above the path MTU of at most %d.", w.Sizes.Largest(), limit)
	}
	if w.Depth > rules.MaxDatagramDepth {
		t.errorf(t.placeOf("depth"), "Invalid depth", "datagram allows a depth of at most %d, and this is %d. It defaults to send_depth.", rules.MaxDatagramDepth, w.Depth)
	}
	if links > rules.MaxDatagramLinks {
		t.errorf(t.at, "Too many flows", "A datagram traffic may join at most %d pairs of hosts, and this joins %d.", rules.MaxDatagramLinks, links)
	}
}

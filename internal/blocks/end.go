package blocks

import (
	"maps"

	"github.com/hashicorp/hcl/v2"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

const (
	segmentsPerRing = 8
	longestRNRDelay = verbs.RNRDelay(0)
)

// endSettings are the settings of one side of a traffic, with where each came from.
type endSettings struct {
	msgr.Settings
	given setting.Given
}

func newEndSettings() *endSettings {
	return &endSettings{Settings: setting.DefaultEnd(), given: setting.Given{}}
}

// apply overrides the settings with those in a profile or a traffic block.
func (e *endSettings) apply(parent hcleval.Scope) {
	for _, table := range setting.End {
		for _, s := range parent.Nested(table.Block) {
			if s.Damaged || parent.Damaged {
				s.Failures++ // what was meant here is not known
			}
			maps.Copy(e.given, table.Read(s, &e.Settings))
		}
	}
}

func (e *endSettings) has(name string) bool { return e.given[name] != nil }

func (e *endSettings) defaultInline() bool { return e.QP.Inline > 0 && !e.has("inline") }

// placeOf is where the first of the named settings that was given stands.
func (e *endSettings) placeOf(fallback hcl.Range, names ...string) hcl.Range {
	for _, name := range names {
		if e.has(name) {
			return e.given[name].At
		}
	}
	return fallback
}

// finish fills in the defaults that follow from this end's other settings, and
// zeroes what does not apply. The receive side waits for the peer: see sizeReceives.
func (e *endSettings) finish(ev *hcleval.Evaluator, w *pattern.Workload) {
	shape, traits := w.Pattern, pattern.Of(w.Pattern).Traits()
	if traits.Busy && !e.has("mode") {
		e.Polling.Mode = msgr.PollBusy
	}
	// No more is asked for than the messages need, since some devices allow little.
	for _, size := range w.Sizes {
		if size.Bytes <= traits.Inline && !e.has("inline") {
			e.QP.Inline = size.Bytes
		}
	}
	if !e.has("rnr_retry") && (shape.Raw() || !rules.PreventsRNR(e.FlowControl.Policy)) {
		e.QP.RNRRetry = verbs.RNRRetryForever
	}
	if !e.has("ring_size") {
		e.Segmentation.RingSize = min(segmentsPerRing*e.Segmentation.Size, rules.MaxRingSize)
	}
	setting.DropIdleAtEnd(ev, shape, &e.Settings, e.given)
}

package blocks

import (
	"cmp"
	"path"
	"strconv"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/rules"
	"github.com/rdmactl/rdmactl/internal/setting"
)

// trafficReader resolves one traffic block of one case.
type trafficReader struct {
	hcleval.Scope
	parent   *caseReader
	workload pattern.Workload
	from, to *endSettings
}

func (r *caseReader) readTraffic(s hcleval.Scope) plan.Traffic {
	before, l := r.Failures, r.loader
	t := trafficReader{Scope: s, parent: r}
	t.readWorkload()
	wiring := l.readWiring(s)
	base := setting.Profile.GetWith(s, hcleval.OneOrMore(l.profileReference)).Value
	t.from = t.readEnd(base, t.readEndProfile(setting.FromProfile))
	t.to = t.readEnd(base, t.readEndProfile(setting.ToProfile))
	t.takesPairwise(setting.Pairs.Get(s).Attr)
	if r.Failures > before || s.Damaged {
		if !s.Muted {
			s.GiveBenefitOfDoubt(s.Attrs, t.from.given, t.to.given)
		}
		return plan.Traffic{}
	}

	t.from.finish(s.Evaluator, &t.workload)
	t.to.finish(s.Evaluator, &t.workload)
	if s.Muted {
		return plan.Traffic{}
	}
	t.workload.Depth = cmp.Or(t.workload.Depth, t.from.QP.SendDepth)
	pairs := t.pairs(wiring)
	t.checkWorkload(pattern.Wiring{Pairs: len(pairs), Connections: wiring.connections, Chunks: len(l.nodesOf(wiring.from)) * wiring.connections, MTU: rules.PathMTU(&t.from.QP, &t.to.QP)})
	t.checkWaits()
	t.checkVerbs(t.from)
	t.checkVerbs(t.to)
	if len(pairs) == 0 || !t.checkEndsAgree(pairs) {
		return plan.Traffic{}
	}
	return plan.Traffic{Workload: t.workload, Connections: t.connect(pairs, wiring.connections)}
}

// readWorkload also fills in the defaults that follow from the pattern.
func (t *trafficReader) readWorkload() {
	w := &t.workload
	w.Name = t.Name()
	setting.Traffic.SetDefaults(w)
	given := setting.Traffic.Read(t.Scope, w)

	traits := pattern.Of(w.Pattern).Traits()
	if given["size"] == nil && traits.Size > 0 {
		w.Sizes = pattern.Sizes{{Label: strconv.Itoa(traits.Size), Bytes: traits.Size, Weight: 1}}
	}
	if given["verify"] == nil {
		w.Verify = !w.Pattern.Raw()
	}
	w.Depth = cmp.Or(w.Depth, traits.Depth)
	setting.Traffic.DropIdle(t.Evaluator, w, given)
}

// readEnd layers the traffic's profiles, its own blocks, and one end's profiles.
func (t *trafficReader) readEnd(base, last []hcleval.Declared) *endSettings {
	e := newEndSettings()
	t.applyProfiles(e, base)
	e.apply(t.Scope)
	t.applyProfiles(e, last)
	return e
}

// applyProfiles lets each read the names of its own module, and the case's matrix.
func (t *trafficReader) applyProfiles(e *endSettings, profiles []hcleval.Declared) {
	for _, profile := range profiles {
		if t.Spend(1, t.At) {
			e.apply(withMatrix(profile.Scope(), t.parent.matrix))
		}
	}
}

func (t *trafficReader) checkWorkload(wiring pattern.Wiring) {
	w := &t.workload
	if w.Messages == 0 && !t.parent.timed {
		t.Errorf(t.At, "Traffic that never ends", "Give the traffic %q a number of messages, or its scenario a duration.", w.Name)
	}
	for _, problem := range pattern.Of(w.Pattern).Check(w, wiring) {
		t.Errorf(t.PlaceOf(problem.Attribute), problem.Summary, "%s", problem.Detail)
	}
	if w.PersistPath != "" {
		file := path.Clean(w.PersistPath)
		if other, taken := t.parent.persisted[file]; taken {
			t.Errorf(t.PlaceOf("persist_path"), "Shared persist_path", "The traffic %q writes to %s at the same time. Give each its own file.", other, file)
		}
		t.parent.persisted[file] = w.Name
	}
}

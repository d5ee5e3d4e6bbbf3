package rdmatest

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/onsi/ginkgo/v2"

	"github.com/rdmactl/rdmactl/internal/explore"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/spec"
)

const defaultSchedules = 100

// Schedules is how many schedules Explore, or a conformance suite, gives each case.
// The default is 100.
func Schedules(n int) Option { return func(a *application) { a.schedules = n } }

// Replay has Explore run only the schedule that a failure named. Target must pick its case.
func Replay(schedule string) Option { return func(a *application) { a.replay = schedule } }

// Explore runs a spec on the simulator under many schedules: see runner.Explore.
// With OnLab it explores observed programs on a real lab, with 20 schedules by default.
// It fails the current Ginkgo spec if the spec cannot be run.
//
//	Expect(rdmatest.Explore(ctx, rdmatest.File("incast.hcl")).Err()).To(Succeed())
func Explore(ctx context.Context, options ...Option) Explorations {
	ginkgo.GinkgoHelper()
	plan, a := load(append([]Option{OnLab("sim")}, options...))
	if len(a.reports) > 0 {
		ginkgo.Fail("An exploration has no result to report: Report is only for Apply.")
	}
	usual := defaultSchedules
	if plan.Lab.Kind != spec.LabSim {
		usual = explore.UsualOnRealLabs
	}
	o := runner.ExploreOptions{
		Schedules: cmp.Or(a.schedules, usual), Replay: a.replay,
		Seed: a.runner.Seed, Wrapper: a.runner.Wrapper,
	}
	if a.replay != "" {
		o.Trace = a.runner.Trace
	}
	explored, err := runner.Explore(ctx, plan, o)
	succeed(err)
	return explored
}

// Explorations is the result of Explore, by case.
type Explorations []runner.Exploration

// Err describes each failure with the options that replay it. It is nil if there was none.
func (all Explorations) Err() error {
	var errs []error
	for _, x := range all {
		if f := x.Failure; f != nil {
			errs = append(errs, fmt.Errorf("%s: fail, with %s: %s\n  It takes no more than: %s.\n  Replay: rdmatest.Target(%q), rdmatest.Replay(%q)",
				x.Case, f.Cause, termtext.Escape(f.Message), x.Summary, x.Case, x.Schedule))
		}
	}
	return errors.Join(errs...)
}

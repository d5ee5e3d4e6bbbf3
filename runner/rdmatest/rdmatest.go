// Package rdmatest runs specs from Ginkgo suites, and has Gomega matchers for
// their results.
//
//	func TestMain(m *testing.M) { rdmatest.Main(m) }
//
//	It("keeps up", func(ctx SpecContext) {
//		run := rdmatest.Apply(ctx, rdmatest.File("incast.hcl"), rdmatest.OnLab("vm"))
//		Expect(run).To(rdmatest.Pass())
//		Expect(run).To(rdmatest.HaveThroughputAbove("100Mbit/s"))
//	})
package rdmatest

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"

	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

// Main is all that a suite's TestMain has to do. Real labs start the test binary
// as their agents, and Main lets it be one.
func Main(m *testing.M) {
	runner.ServeIfAgent()
	os.Exit(m.Run())
}

// Option says what to apply, or how.
type Option func(*application)

type application struct {
	spec   spec.Options
	runner runner.Options

	reports []string
	labels  map[string]string
	inline  []string // the paths that HCL made

	schedules int
	replay    string
}

// File adds files or directories to the spec.
func File(paths ...string) Option {
	return func(a *application) { a.spec.Paths = append(a.spec.Paths, paths...) }
}

// HCL adds text to the spec.
func HCL(source string) Option {
	return func(a *application) {
		ginkgo.GinkgoHelper()
		path := filepath.Join(ginkgo.GinkgoT().TempDir(), "inline.hcl")
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			ginkgo.Fail(termtext.Escape(err.Error()))
		}
		a.inline = append(a.inline, path)
		File(path)(a)
	}
}

// OnLab picks the lab, as -lab does.
func OnLab(name string) Option { return func(a *application) { a.spec.Lab = name } }

// Var sets a variable, as -var does.
func Var(name, value string) Option {
	return func(a *application) { a.spec.Vars = append(a.spec.Vars, spec.Var{Assignment: name + "=" + value}) }
}

// VarFile sets variables from a file, as -var-file does. Among those and Var, the last to set a variable wins.
func VarFile(path string) Option {
	return func(a *application) {
		ginkgo.GinkgoHelper()
		if path == "" {
			ginkgo.Fail("VarFile must name a file.")
		}
		a.spec.Vars = append(a.spec.Vars, spec.Var{File: path})
	}
}

// Target takes only these scenarios or cases, as -target does.
func Target(names ...string) Option {
	return func(a *application) { a.spec.Targets = append(a.spec.Targets, names...) }
}

// Seed replaces the default seed of 1.
func Seed(seed uint64) Option { return func(a *application) { a.runner.Seed = seed } }

// Trace logs every verbs call to w.
func Trace(w io.Writer) Option { return func(a *application) { a.runner.Trace = w } }

// Wrapped has every host use a device wrapper, as named to agent.RegisterWrapper.
func Wrapped(name string) Option { return func(a *application) { a.runner.Wrapper = name } }

func load(options []Option) (*spec.Plan, application) {
	ginkgo.GinkgoHelper()
	a := application{runner: runner.Options{Seed: 1, Log: termtext.Writer{Out: ginkgo.GinkgoWriter}}}
	for _, option := range options {
		option(&a)
	}
	plan, err := runner.Load(a.spec)
	if err != nil {
		ginkgo.Fail(termtext.Escape(err.Error()))
	}
	return plan, a
}

// Apply runs a spec, and prints its summary to the GinkgoWriter. It fails the
// current Ginkgo spec if the HCL is wrong or the lab cannot run it, so a missing
// device is never a skip. A case that fails is left for the matchers.
func Apply(ctx context.Context, options ...Option) Run {
	ginkgo.GinkgoHelper()
	plan, a := load(options)
	succeed(a.checkReports(plan))
	o, addOrigin := a.runner, a.origin(ctx)
	printer := report.Printer{Out: ginkgo.GinkgoWriter}
	o.OnCase = func(_ *result.Result, c *result.Case) { printer.Case(c) }
	r := runner.Apply(ctx, plan, o)
	addOrigin(r)
	printer.Summary(r)
	succeed(a.writeReports(r))
	if r.Status == result.Error || r.Status == result.Interrupted {
		reasons := r.Error
		for i := range r.Cases {
			if c := &r.Cases[i]; c.Error != "" {
				reasons += fmt.Sprintf("\n%s: %s", c.Name, c.Error)
			}
		}
		ginkgo.Fail(fmt.Sprintf("The spec did not run to its end on lab %q (%s). %s", r.Lab.Name, r.Status, termtext.Escape(reasons)))
	}
	return Run{r}
}

// Run is the result of Apply.
type Run struct{ *result.Result }

// Case finds a case by its full name, and fails the current Ginkgo spec if there is none.
func (r Run) Case(name string) *result.Case {
	ginkgo.GinkgoHelper()
	var names []string
	for i := range r.Cases {
		if r.Cases[i].Name == name {
			return &r.Cases[i]
		}
		names = append(names, r.Cases[i].Name)
	}
	ginkgo.Fail(fmt.Sprintf("There is no case %q, only %s.", name, strings.Join(names, ", ")))
	return nil
}

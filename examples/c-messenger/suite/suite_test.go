//go:build vm || full

package suite

import (
	"context"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/rdmactl/rdmactl/msgr"
	"github.com/rdmactl/rdmactl/runner/rdmatest"
	"github.com/rdmactl/rdmactl/runner/result"
)

func TestMain(m *testing.M) { rdmatest.Main(m) }

const sound = "NONE"

type bug struct {
	name  string
	cause msgr.Cause
	says  string
}

// builds compiles the messenger with each bug, and returns the options that run those builds.
func builds(ctx context.Context, bugs ...string) []rdmatest.Option {
	GinkgoHelper()
	dir := GinkgoT().TempDir()
	var paths []string
	for _, name := range bugs {
		path := filepath.Join(dir, name)
		output, err := exec.CommandContext(ctx, "make", "-C", "..", "BUG="+name, "OUT="+path).CombinedOutput()
		Expect(err).NotTo(HaveOccurred(), "%s", output)
		paths = append(paths, path)
	}
	list, err := json.Marshal(paths)
	Expect(err).NotTo(HaveOccurred())
	return []rdmatest.Option{rdmatest.OnLab("vm"), rdmatest.File("../main.hcl"), rdmatest.Var("builds", string(list))}
}

// describeBugs runs the sound messenger and some bugs in one guest.
func describeBugs(bugs []bug) {
	var cases []result.Case
	BeforeAll(func(ctx SpecContext) {
		names := []string{sound}
		for _, b := range bugs {
			names = append(names, b.name)
		}
		cases = rdmatest.Apply(ctx, builds(ctx, names...)...).Cases
	})

	It("passes when it is sound", func() {
		Expect(&cases[0]).To(rdmatest.Pass())
		Expect(cases[0].Warnings).NotTo(ContainElement(HavePrefix("Program")))
	})

	for i, b := range bugs {
		It("is explained when it has "+b.name, func() {
			Expect(&cases[i+1]).To(rdmatest.FailWith(b.cause))
			Expect(cases[i+1].Failure.Message).To(MatchRegexp(b.says))
		})
	}
}

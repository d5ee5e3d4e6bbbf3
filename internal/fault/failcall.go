package fault

import (
	"fmt"

	"github.com/rdmactl/rdmactl/internal/observe"
)

// FailCall makes one call of a verb fail, in each of the host's observed programs.
const FailCall Kind = "fail_call"

type failCall struct{}

func (failCall) Traits() Traits {
	return Traits{Kind: FailCall, Target: Queues, Needs: []string{"call"}, Takes: []string{"nth"}, ForGood: true, OnlyPrograms: true}
}

func (failCall) Unfelt(on Host) string {
	if on.HasObserved {
		return ""
	}
	return fmt.Sprintf("A %s fault acts only on programs with observe = true, and %s has none.", FailCall, on.Name)
}

// Impose lets the earliest of several such faults have its way.
func (failCall) Impose(f *Fault, e *Effects) {
	if nth := &e.FailAt[observe.CallNamed(f.Call)]; *nth == 0 || f.Nth < *nth {
		*nth = f.Nth
	}
}

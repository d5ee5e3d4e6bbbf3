package selftest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/conformance"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// agent answers as the simulator does, but for the first experiment on rail 1, and hangs in the second on rail 2.
type agent struct{ control.Agent }

func (agent) Identify(context.Context, int) (control.Card, error) { return control.Card{}, nil }

func (agent) Experiment(ctx context.Context, wanted control.Experiment) (string, error) {
	all := conformance.Experiments()
	at := slices.IndexFunc(all, func(e conformance.Experiment) bool { return e.Name == wanted.Name })
	switch [2]int{wanted.Rail, at} {
	case [2]int{1, 0}:
		return "odd", nil
	case [2]int{2, 1}:
		<-ctx.Done()
		return "", context.Cause(ctx)
	}
	return all[at].Run(conformance.Simulated(0)), nil
}

func test(t *testing.T, l limits, name string, rails int) ([]*Group, bool) {
	return l.testHost(t.Context(), name, lab.Host{Agent: agent{}, Devices: make([]verbs.Info, rails)})
}

func TestDevicesThatAgreeShareAColumn(t *testing.T) {
	a, _ := test(t, usualLimits, "a", 2)
	b, _ := test(t, usualLimits, "b", 1)
	r := compare(slices.Concat(a, b))
	if !r.Complete() || len(r.Groups) != 2 || len(r.Groups[0].Devices) != 2 || len(r.Differences) != 1 || *r.Differences[0].Groups[1] != "odd" {
		t.Errorf("got %+v", r)
	}
}

func TestAHungAgentKeepsWhatItFound(t *testing.T) {
	groups, hung := test(t, limits{call: time.Millisecond, device: time.Hour}, "a", 3)
	if last := groups[2]; !hung || compare(groups).Complete() || len(last.seen) != 1 || !strings.Contains(last.Error, "took more than 1ms") {
		t.Errorf("hung is %v, and the last device has %+v", hung, last)
	}
}

func TestASlowDeviceIsGivenUp(t *testing.T) {
	groups, hung := test(t, limits{call: time.Hour, device: -1}, "a", 1)
	if r := compare(groups); hung || r.Complete() || len(r.Differences) > 0 {
		t.Errorf("hung is %v, and the report is %+v", hung, r)
	}
}

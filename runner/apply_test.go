package runner

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/agent"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
	"github.com/rdmactl/rdmactl/spec"
)

type unclosable struct{ verbs.Device }

func (unclosable) Close() error { return errors.New("the device stays") }

func init() {
	agent.RegisterWrapper("unclosable", func(_ string, d verbs.Device) verbs.Device { return unclosable{d} })
}

func TestInterruptionHidesNoLeftovers(t *testing.T) {
	plan, err := Load(spec.Options{Paths: []string{"../fixtures/specs/incast.hcl"}, Lab: "sim"})
	if err != nil {
		t.Fatal(err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	r := Apply(ctx, plan, Options{Wrapper: "unclosable", OnStart: func(*result.Result) { interrupt() }})
	if r.Status != result.Interrupted || !strings.Contains(r.Error, "the device stays") {
		t.Errorf("the status is %s, and the error %q", r.Status, r.Error)
	}
}

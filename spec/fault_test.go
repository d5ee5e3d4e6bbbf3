package spec_test

import (
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestFaultThatNoApplicationFeelsIsRefused(t *testing.T) {
	const pauseSender, countAtTarget = `fault "pause_receiver" { host = host.a }`, `fault "link_down" {; host = host.b; after_messages = 1; }`
	_, err := load(t, scenario(pauseSender, flow), spec.Options{})
	wantErrors(t, err, "consumes nothing")
	_, err = load(t, scenario(countAtTarget, flow+`pattern = "raw_write"`), spec.Options{})
	wantErrors(t, err, "cannot count messages")

	mustLoad(t, scenario(pauseSender, flow+`pattern = "rpc"`), spec.Options{})
	mustLoad(t, scenario(countAtTarget, flow+`pattern = "raw_send"`), spec.Options{})
}

func TestFaultWaitsOnlyForWhatCanBeReady(t *testing.T) {
	const after = `fault "pause_receiver" {; host = host.a; after = "p"; }`
	_, err := load(t, programs(program("q", "")+after), onVM)
	wantErrors(t, err, `no program "p"`)
	_, err = load(t, scenario(after, flow+`pattern = "rpc"`), onVM)
	wantErrors(t, err, `no program "p"`)
	_, err = load(t, programs(program("q", "")+program("p", "service = true")+after), onVM)
	wantErrors(t, err, "needs a ready pattern or a ready_port for the fault")

	equal(t, mustLoad(t, programs(program("p", `ready = "up"`)+after), onVM).Cases[0].Faults[0].After, []string{"p"})
}

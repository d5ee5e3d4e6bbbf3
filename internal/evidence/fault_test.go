package evidence

import (
	"testing"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/observe"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/program"
)

func TestAFaultMeetsOnlyTheWorkThatItCanReach(t *testing.T) {
	programs := map[string]program.Sample{"ended": {Exit: &program.Exit{}}, "running": {}}
	for name, c := range map[string]struct {
		fault      fault.Fault
		queuePairs int64
		met        bool
	}{
		"a kill of a program that has ended":   {fault: fault.Fault{Kind: fault.KillProgram, Program: "ended"}},
		"a kill of a program that runs":        {fault: fault.Fault{Kind: fault.KillProgram, Program: "running"}, met: true},
		"a kill of all":                        {fault: fault.Fault{Kind: fault.KillProgram}, met: true},
		"late completions with no queue pair":  {fault: fault.Fault{Kind: fault.DelayCompletions}},
		"late completions with a queue pair":   {fault: fault.Fault{Kind: fault.DelayCompletions}, queuePairs: 1, met: true},
		"an error state with no queue pair":    {fault: fault.Fault{Kind: fault.QPError}},
		"a failed call before any queue pair":  {fault: fault.Fault{Kind: fault.FailCall}, met: true},
		"a pause of a program that only waits": {fault: fault.Fault{Kind: fault.PauseReceiver}, met: true},
	} {
		programs["running"] = program.Sample{Verbs: observe.Summary{Activity: c.queuePairs}}
		r := &Run{
			Layout:  layout.New(&plan.Plan{Hosts: []plan.Host{{Name: "a"}}}, &plan.Case{Faults: []plan.Fault{{Fault: c.fault}}}),
			Watched: make([]WatchedFault, 1),
		}
		for name := range programs {
			r.Programs = append(r.Programs, Program{Program: &plan.Program{Program: program.Program{Name: name, Observe: true}}})
		}
		during := make(Samples, 1)
		during[0].Programs, during[0].Faults = programs, []fault.Record{{InForce: true}}
		if r.WatchFaults(during, during); r.Watched[0].MetWork != c.met || r.Watched[0].Unready != nil {
			t.Errorf("%s: %+v", name, r.Watched[0])
		}
	}
}

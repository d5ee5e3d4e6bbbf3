package verdict

import (
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func TestChatterIsNoProofThatAFaultHitAProgram(t *testing.T) {
	for _, c := range []struct {
		name                 string
		packets, retransmits uint64
		programs             int
		doubted              bool
	}{
		{"an idle program", 3, 0, 1, true},
		{"a retransmission", 3, 1, 1, false},
		{"more than chatter", chatter + 1, 0, 1, false},
		{"traffic alone, whose work is known", 3, 0, 0, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := &evidence.Run{
				Layout: layout.New(&plan.Plan{Hosts: []plan.Host{{Name: "a"}}}, &plan.Case{Faults: []plan.Fault{{Fault: fault.Fault{Kind: fault.LinkDown}}}}),
				Reports: []*control.Report{{
					Sample:   control.Sample{Faults: []fault.Record{{Fired: 1, Packets: &c.packets}}},
					Counters: []verbs.Counters{{"completer_retry_err": c.retransmits}},
				}},
				Watched:  []evidence.WatchedFault{{MetWork: true}},
				Programs: make([]evidence.Program, c.programs),
			}
			got := strings.Join(missedFaults(r), "\n")
			if strings.Contains(got, "may have had no effect: the link dropped or delayed only 3 packets") != c.doubted || !c.doubted && got != "" {
				t.Errorf("the warnings are %q", got)
			}
		})
	}
}

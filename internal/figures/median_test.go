package figures

import (
	"testing"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/runner/result"
)

func TestMedianPassesOverRunsThatWereCutShort(t *testing.T) {
	whole, partial := draft.Run(1, result.Pass), draft.Run(3, result.Interrupted)
	whole.Faults, partial.Faults = []result.Fault{{Fired: 5}}, []result.Fault{{Fired: 1}}
	whole.Traffic["t"], partial.Traffic["t"] = &result.Traffic{Segments: 9}, &result.Traffic{Segments: 2}
	unstarted := draft.Run(2, result.Error)
	for _, runs := range [][]result.Run{{whole, unstarted}, {unstarted, whole}, {whole, partial}} {
		if got := Median(runs); len(got.Faults) != 1 || got.Faults[0].Fired != 5 || got.Traffic["t"].Segments != 9 {
			t.Errorf("got %+v", got)
		}
	}
}

package report

import (
	"testing"

	"github.com/rdmactl/rdmactl/internal/doctor"
)

func TestAPairUnderTwoFlowLabelsCountsOnce(t *testing.T) {
	ab, ac := [2]string{"a", "b"}, [2]string{"a", "c"}
	probes := []doctor.Probe{{NICs: ab, Round: 1}, {NICs: ac, Round: 2}, {NICs: ab, Round: 3}}
	for n, want := range map[int]string{2: "Probed 2 pairs in 2 rounds", 3: "Probed 2 pairs in 3 rounds, with 3 probes"} {
		if got := probeTotals(probes[:n]); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

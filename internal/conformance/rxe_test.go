//go:build rxe

package conformance

import (
	"errors"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs/ibv"
)

func openRXE(t *testing.T) Bench {
	a, errA := ibv.Open(ibv.Selector{Device: "rxe0"})
	b, errB := ibv.Open(ibv.Selector{Device: "rxe1"})
	if err := errors.Join(errA, errB); err != nil {
		t.Fatal(err)
	}
	return Real(a, b)
}

// The test of rdmactl selftest in fixtures/cli runs the other experiments.
func TestRXEConformsBeyondSelftest(t *testing.T) {
	conform(t, softRoCE, ofSimulatorAndSoftRoCE, openRXE)
}

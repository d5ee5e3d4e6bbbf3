package fault

import (
	"testing"

	"github.com/rdmactl/rdmactl/internal/claim"
)

func TestFaultCommandsAreNotMarkedAsTheRuns(t *testing.T) {
	t.Setenv(claim.RunVariable, "run")
	if err := RunCommand([]string{"sh", "-c", "! env | grep ^" + claim.RunVariable + "="}); err != nil {
		t.Error(err)
	}
}

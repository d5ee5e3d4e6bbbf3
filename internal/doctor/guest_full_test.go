//go:build full

package doctor_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rdmactl/rdmactl/internal/doctor"
)

// With three leaves, each uplink has flows of its own, and the routers say which.
func TestFullNamesASlowUplinkInAGuest(t *testing.T) {
	rdmactl := filepath.Join(t.TempDir(), "rdmactl")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", rdmactl, "../../cmd/rdmactl").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	cmd := exec.CommandContext(t.Context(), rdmactl, "doctor", "-json", "-lab", "vm", "-faults", "slow[part=uplink]", "-var", "pick=3", "-var", "slowed=4Mbit/s",
		"-var", "hosts=3", "-var", "rails=1", "-var", "leaves=3", "-var", "spines=2", "../../fixtures/specs/doctor.hcl")
	cmd.Stderr = t.Output()
	out, _ := cmd.Output() // a finding makes it exit with 3
	var c doctor.Checkup
	if err := json.Unmarshal(out, &c); err != nil || c.Healthy() {
		t.Fatalf("%v: %s", err, out)
	}
	for _, f := range c.Findings {
		if !slices.Equal(f.Suspects, []string{"uplink[3]"}) {
			t.Errorf("found %+v", f)
		}
	}
}

package cli

import (
	"fmt"
	"testing"
)

func specWith(traffic string) string {
	return fmt.Sprintf(`
		host "a" {}
		host "b" {}
		scenario "s" {
			traffic "t" {
				from     = host.a
				to       = host.b
				messages = 20
				%s
			}
		}`, traffic)
}

// A script may check such a spec with no -lab, and then apply it to a lab.
func TestASpecForRealNICsIsValidUnlessTheSimulatorIsNamed(t *testing.T) {
	const reason = "qp.inline of 828, and the simulator takes at most 512"
	w := newWorkspace(t, specWith("qp { inline = 828 }"))
	w.run(0, "validate", "main.hcl:4: the case s needs another lab", reason)
	w.run(0, "validate -json", reason)
	w.run(0, "plan", reason)
	w.run(exitLabError, "apply", reason)
	w.run(exitWrongInput, "validate -lab sim", reason)
}

func TestTheSimulatorsLimitsDoNotStopACommandThatRunsNoCase(t *testing.T) {
	w := newWorkspace(t, specWith("pattern = \"write_flush\"\n size = \"1GiB\""))
	w.run(exitWrongInput, "validate", "needs 128GiB")
	w.run(0, "doctor main.hcl")
	w.run(0, "destroy main.hcl")
}

func TestAQueueForRealNICsHidesNoOtherRefusal(t *testing.T) {
	w := newWorkspace(t, specWith(`
		qp { inline = 828 }
	}
	traffic "later" {
		from     = host.a
		to       = host.b
		messages = 20
		pattern  = "write_flush"
		size     = "1GiB"`))
	w.run(exitWrongInput, "validate", `the traffic "later" needs 128GiB`)
}

package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/internal/version"
	"github.com/rdmactl/rdmactl/runner/result"
)

func TestNoOutputOverwritesASpec(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.write("spec.txt", depthsSpec)
	w.write("values.json", "{}")
	w.ok(os.Symlink("main.hcl", "link"))
	for _, flag := range []string{"apply -trace", "explore -replay 1 -trace", "apply -result", "apply -csv"} {
		for _, path := range []string{"main.hcl", "j.hcl.json", "E.HCL", "link", "./spec.txt spec.txt", "values.json -var-file values.json"} {
			w.run(2, flag+" "+path, "would overwrite the spec")
		}
		w.run(2, flag+" -json", "not -json")
	}
	w.run(2, "apply -trace -", "not -;")
	w.run(0, "apply -var repeat=6 -csv -", "lab,simulated")
	w.run(2, "show -html E.HCL", "would overwrite the spec")
	if w.read("main.hcl") != depthsSpec || w.read("spec.txt") != depthsSpec {
		t.Error("a spec has changed")
	}
}

func TestVariablesApplyInOrder(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.write("sick.vars.hcl", "healthy = false")
	w.run(0, "apply -var-file sick.vars.hcl -var healthy=true")
	w.run(2, "apply -var-file=", "must name a file")
	const flags = "-var healthy=true -var-file sick.vars.hcl -var repeat=6"
	w.run(1, "apply "+flags, "Unhealthy.", "apply "+flags+" -target")
}

func TestDoctorSeesTheSpecThatApplyDoes(t *testing.T) {
	w := newWorkspace(t, "not HCL")
	w.ok(os.Rename("main.hcl", "MAIN.HCL"))
	w.run(2, "doctor -lab local", "MAIN.HCL")
}

func TestACaseThatCanNoLongerRunIsBroken(t *testing.T) {
	w := newWorkspace(t, depthsSpec)
	w.run(0, "apply -result old.json")
	r := w.open("old.json")
	for i := range r.Cases { // one, and then all
		r.Cases[i].Run, r.Cases[i].Runs = result.Run{Status: result.Error, Error: "no device"}, nil
		w.ok(r.Save("new.json"))
		w.run(1, "compare old.json new.json", r.Cases[i].Name+" passed, and now fails", "no device")
		w.run(1, "compare -metric traffic.t.stalls=lower old.json new.json")
	}
}

func TestUnknownShellsAndTopics(t *testing.T) {
	w := newWorkspace(t, "")
	w.run(2, "completion fsh", "fish")
	w.run(2, "help foo", `"foo"`)
	w.run(2, "help apply foo", `"apply foo"`)
	for _, line := range []string{"help", "help apply", "help completion fish", "completion"} {
		w.run(0, line, "Usage:")
	}
	w.run(0, "version", "rdmactl "+version.Module()+",")
}

func TestLimitsOnMemory(t *testing.T) {
	w := newWorkspace(t, "")
	const two = "from = host.n[0]\nto = host.n[1]\n"
	validate := func(status int, lab, traffic string, phrases ...string) {
		w.Helper()
		w.write("main.hcl", "host \"n\" { count = 181 }\nscenario \"s\" {\ntraffic \"t\" {\nmessages = 1\n"+traffic+"\n}\n}")
		w.run(status, "validate -lab "+lab, phrases...)
	}
	validate(0, "sim", "from = host.n\nto = host.n")
	validate(0, "sim", two+"connections = 32768\nsegmentation { size = 1024 }\nqp {\nsend_depth = 64\nrecv_depth = 64\n}")
	validate(2, "sim", two+"connections = 524289", "1048578 queue pairs")
	validate(0, "vm", two+"connections = 33\nqp { recv_depth = 1048576 }\nsegmentation { size = 1024 }")
	validate(2, "sim", two+"connections = 33\nqp { recv_depth = 1048576 }", "at most 67108864")
	validate(2, "vm", two+"connections = 100\nsize = \"1GiB\"\nqp { recv_depth = 1048576 }", "the host n[", "at most 1TiB")
	// The bytes of this one are a multiple of 2^64.
	validate(2, "vm", two+"connections = 16384\npattern = \"write_flush\"\nsize = \"1GiB\"\ndepth = 1048576", "at most 1TiB")
}

func TestAVerbsNameIsTranslated(t *testing.T) {
	w := newWorkspace(t, "")
	for kind, names := range setting.OtherNames {
		for theirs, ours := range names {
			refusal := func(name string, phrases ...string) string {
				w.write("main.hcl", "profile \"p\" {\n"+kind+" { "+name+" = 1 }\n}")
				return w.run(2, "validate", phrases...)
			}
			if refusal(theirs, `Write "`+ours+`".`); strings.Contains(refusal(ours), "Unsupported") {
				t.Errorf("a %s block has no %s", kind, ours)
			}
		}
	}
	w.write("main.hcl", `profile "p" { min_rnr_timer = 12 }`)
	w.run(2, "validate", `Write "rnr_delay", in a qp block.`)
}

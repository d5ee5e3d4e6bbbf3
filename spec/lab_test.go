package spec_test

import (
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func launches(t *testing.T, lab string) (all []spec.Launch) {
	t.Helper()
	for _, host := range mustLoad(t, lab+pair(""), spec.Options{}).Hosts {
		all = append(all, host.Launch)
	}
	return all
}

func TestMachinesAreDealtAroundPlaces(t *testing.T) {
	var machines []string
	for _, l := range launches(t, `lab "ssh" "l" {; machines = ["m1", "admin@m2", "m3", "m3", "m4", "m5"]
		place "b" { machine = "m2" }; place "n[1]" { machine = "m2" }; };`) {
		machines = append(machines, l.Machine)
	}
	equal(t, machines, []string{"m1", "m2", "m3", "m2", "m3", "m4"})
}

func TestPlacesRefineHowAgentsStart(t *testing.T) {
	all := launches(t, `lab "command" "l" {; command = ["env"]; agent_binary = "arm"
		place "n" {; command = ["enter", "pod-${count.index}"]; agent_path = "rdmactl"; }; };`)
	equal(t, all[0], spec.Launch{Command: []string{"env"}, AgentBinary: "arm"})
	equal(t, all[5], spec.Launch{Command: []string{"enter", "pod-3"}, AgentPath: "rdmactl"})
}

func TestALabThatDoesNotFitStopsOnlyItsOwnRuns(t *testing.T) {
	for _, lab := range []string{`"ssh" "l" { machines = ["m"] }`, `"command" "l" {; place "elsewhere" { command = ["env"] }; }`, `"container" "l" {}`} {
		mustLoad(t, "lab "+lab+";"+pair(""), spec.Options{Lab: "sim"})
	}
}

func TestWrongLabsAreRefused(t *testing.T) {
	for lab, phrase := range map[string]string{
		`"ssh" "l" { machines = ["m1", "m2"] }`:                                              "none left for n[0]",
		`"ssh" "l" { machines = ["-oProxyCommand=x"] }`:                                      "a machine such as",
		`"ssh" "l" { machines = ["m$(x)"] }`:                                                 "a machine such as",
		`"slurm" "l" {; place "a" { machine = "n1,n2" }; }`:                                  "one node",
		`"slurm" "l" {; place "a" { machine = "n[1-2]" }; }`:                                 "one node",
		`"slurm" "l" {; place "a" { machine = "./nodes" }; }`:                                "one node",
		`"slurm" "l" {; place "a" { machine = "me@n1" }; }`:                                  "one node",
		`"slurm" "l" { cache_dir = "~/cache" }`:                                              "~ is not expanded",
		`"slurm" "l" { agent_path = "-p" }`:                                                  "taken for an option",
		`"slurm" "l" {; agent_path = "p"; cache_dir = "c"; }`:                                "cache_dir has no effect",
		`"local" "l" {; device = "d"; rxe_netdev = "e0"; place "a" { rxe_netdev = "e1" }; }`: "both e1 and e0",
		`"local" "l" {; place "elsewhere" {}; }`:                                             `are "a", "b", "n", "n[0]", "n[1]"`,
		`"slurm" "l" { machines = ["m"] }`:                                                   "no effect on a slurm lab",
		`"slurm" "l" {; agent_path = "p"; agent_binary = "b"; }`:                             "Give one of them",
		`"container" "l" {; place "a" { image = "i" }; }`:                                    "b has no image",
		`"container" "l" { image = "--privileged" }`:                                         "the name of an image",
		`"container" "l" {; image = "i"; engine = []; }`:                                     "a program and its arguments",
		`"command" "l" {}`:                           "a has no command",
		`"command" "l" { command = "kubectl exec" }`: "a list",
		`"command" "l" {; command = ["rdmactl", "agent"]; agent_binary = "b"; }`: "starts the agent itself",
	} {
		t.Run(lab, func(t *testing.T) {
			_, err := load(t, "lab "+lab+";"+pair(""), spec.Options{})
			wantErrors(t, err, phrase)
		})
	}
}

package cli

import (
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestARunRecordsTheCommitOfItsSpec(t *testing.T) {
	w := newWorkspace(t, nightlySpec)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	git := func(line string) string {
		out, err := exec.CommandContext(t.Context(), "git", strings.Fields("-C specs -c user.name=a -c user.email=a@example.com "+line)...).Output()
		w.ok(err)
		return strings.TrimSpace(string(out))
	}
	expect := func(when string, want *result.Commit) {
		t.Helper()
		w.run(0, "apply -result specs/r.json specs")
		if got := w.open("specs/r.json").Commit; (got == nil) != (want == nil) || got != nil && *got != *want {
			t.Errorf("%s: the commit is %v, want %v", when, got, want)
		}
	}
	w.ok(os.Mkdir("specs", 0o700))
	w.write("specs/main.hcl", nightlySpec)
	git("init")
	expect("before the first", nil)
	git("add main.hcl")
	git("commit -m first")
	id := git("rev-parse HEAD")
	t.Setenv("GIT_DIR", "nowhere")
	expect("beside a report", &result.Commit{ID: id})
	w.write("specs/more.hcl", "")
	expect("with a new file", &result.Commit{ID: id, Dirty: true})
	w.ok(os.Rename("specs/more.hcl", "more.txt"))
	w.write("specs/main.hcl", nightlySpec+"\n")
	expect("with a change", &result.Commit{ID: id, Dirty: true})
	t.Setenv("PATH", "")
	w.run(0, "apply specs", "Warning: the run records no commit")
}

func TestARunRecordsLabelsAndVariablesButNoSecret(t *testing.T) {
	w := newWorkspace(t, depthsSpec+`
variable "api_token" {}
variable "from_ci" {}
variable "login" { default = { user = "a", password = "hunter2" } }
variable "mirror" { default = "https://a:hunter2@example.com" }
variable "large" { default = format("%5000d", 1) }
variable "pin" { sensitive = true }
variable "partition_key" { sensitive = false }
`)
	t.Setenv("RDMACTL_VAR_from_ci", "hunter2")
	t.Setenv("RDMACTL_VAR_partition_key", "8001")
	out := w.run(1, "apply -result r.json -label nightly -label fw=28=39 -var healthy=false -var repeat=1 -var api_token=hunter2 -var pin=hunter2",
		"-var healthy=false", "-var 'pin=(withheld)'")
	if strings.Contains(out+w.read("r.json"), "hunter2") {
		t.Error("a secret was printed or kept")
	}
	r := w.open("r.json")
	if want := []string{"api_token", "from_ci", "large", "login", "mirror", "pin"}; !slices.Equal(r.VariablesWithheld, want) {
		t.Errorf("%v are withheld, want %v", r.VariablesWithheld, want)
	}
	for name, want := range map[string]string{"healthy": "false", "size": `"1KiB"`, "depths": "[1,8]", "expect": "null", "partition_key": `"8001"`} {
		if got := strings.Join(strings.Fields(string(r.Variables[name])), ""); got != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if !maps.Equal(r.Labels, map[string]string{"nightly": "", "fw": "28=39"}) {
		t.Errorf("the labels are %v", r.Labels)
	}
	w.run(0, "apply -var repeat=1 -var api_token=x -var pin=x -label fw=1 -label fw=2", `Warning: -label fw has one value, so it is "2" and not "1".`)
	w.run(0, "history -label fw=1 -label fw=2", `Warning: -label fw has one value`)
	w.run(2, "apply -label =1", "needs a name")
	w.run(2, "apply -label -json", "cannot start with -")
}

func TestOriginsOfSuitesMergesAndResumedRuns(t *testing.T) {
	w := newWorkspace(t, "")
	for _, dir := range []string{"suite/x", "suite/y"} {
		w.ok(os.MkdirAll(dir, 0o700))
		w.write(dir+"/main.hcl", nightlySpec)
	}
	w.run(0, "apply -shard 1/2 -label nightly -label runner=1 suite/...")
	w.run(0, "apply -shard 2/2 -label nightly -label runner=2 suite/...")
	w.run(0, "show -result all.json 1 2")
	if r := w.open("all.json"); len(r.Variables) != 2 || !maps.Equal(r.Labels, map[string]string{"nightly": ""}) {
		t.Errorf("the merged result has %s and %v", r.Variables, r.Labels)
	}
	w.run(0, "apply -resume 1 -label again -result r.json suite/...")
	if r := w.open(".rdmactl/runs/1/result.json"); len(r.Labels) != 3 {
		t.Errorf("the resumed run has %v", r.Labels)
	}
}

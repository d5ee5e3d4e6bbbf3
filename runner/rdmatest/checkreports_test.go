package rdmatest

import (
	"os"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/spec"
)

func TestWrongReportsAreRefusedBeforeTheRun(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("vars.json", []byte("{}"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"./vars.json": "would overwrite", "main.hcl.json": "would overwrite", "r.txt": "must end in", "": "must end in", "missing/r.html": "cannot write",
	} {
		a := application{spec: spec.Options{Vars: []spec.Var{{File: "vars.json"}}}, reports: []string{path}}
		if err := a.checkReports(new(spec.Plan)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", path, err, want)
		}
	}
}

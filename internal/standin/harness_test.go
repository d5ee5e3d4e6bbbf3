//go:build vm

package standin

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/cmd/rdmactl/cli"
	"github.com/rdmactl/rdmactl/runner"
	"github.com/rdmactl/rdmactl/runner/result"
)

var underTest = flag.String("rdmactl", "", "try this `program`, such as an earlier release, in place of the current code")

const asCommand = "STANDIN_AS_COMMAND"

var library string

func TestMain(m *testing.M) {
	runner.ServeIfAgent()
	if os.Getenv(asCommand) != "" {
		cli.Main()
	}
	library = must(os.MkdirTemp("", "standin"))
	defer os.RemoveAll(library)
	if err := Build(context.Background(), library); err != nil {
		panic(err)
	}
	m.Run()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lab is a machine that a test runs the command on. Its hosts take its NICs in turn.
type lab struct {
	*Machine
	t   *testing.T
	env []string
	// launcher comes before the command.
	launcher []string
}

func labOf(t *testing.T, nics ...NIC) lab {
	return lab{Machine: must(NewMachine(t.TempDir(), library, nics...)), t: t}
}

func twoOf(t *testing.T, n NIC) lab { return labOf(t, n, n) }

// outcome is how a command ended.
type outcome struct {
	t      *testing.T
	status int
	text   string
}

func (l lab) rdmactl(spec, command string, args ...string) outcome {
	l.t.Helper()
	if err := os.WriteFile(filepath.Join(l.dir, "spec.hcl"), []byte(spec), 0o600); err != nil {
		l.t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(l.t.Context(), 3*time.Minute)
	defer cancel()
	argv := slices.Concat(l.launcher, []string{cmp.Or(*underTest, must(os.Executable())), command, "spec.hcl", "-lab", "local"}, args)
	cmd := l.Command(ctx, argv[0], argv[1:]...)
	cmd.Env = append(append(cmd.Env, asCommand+"=1", "RDMACTL_RUNS_DIR="+filepath.Join(l.dir, "runs"), "XDG_STATE_HOME="+l.dir, "XDG_CACHE_HOME="+l.dir), l.env...)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		l.t.Fatal(err)
	}
	for _, call := range l.Calls() {
		if !strings.HasPrefix(call, "region ") {
			l.t.Errorf("the stand-in noted %q", call)
		}
	}
	return outcome{l.t, cmd.ProcessState.ExitCode(), string(text)}
}

// doctor does not judge bandwidth, since a stand-in is as fast as the processor that it gets.
func (l lab) doctor(spec string) outcome {
	if *underTest != "" { // an earlier release has no such check
		return l.rdmactl(spec, "doctor")
	}
	return l.rdmactl(spec, "doctor", "-median-share", "0", "-link-share", "0")
}

func (l lab) apply(spec string) outcome { return l.rdmactl(spec, "apply", "-result", "result.json") }

// resultFile is that of the last apply.
func (l lab) resultFile() []byte { return must(os.ReadFile(filepath.Join(l.dir, "result.json"))) }

func (l lab) firstCase() *result.Case {
	var r result.Result
	if err := json.Unmarshal(l.resultFile(), &r); err != nil {
		l.t.Fatal(err)
	}
	return &r.Cases[0]
}

// The exit statuses.
const (
	passed  = 0
	failed  = 1
	errored = 3
)

// is demands a status, and words in the output however its lines are broken.
func (o outcome) is(status int, phrases ...string) {
	o.t.Helper()
	if o.status != status {
		o.t.Fatalf("exit status %d, want %d:\n%s", o.status, status, o.text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(o.text), " "), phrase) {
			o.t.Errorf("the output lacks %q:\n%s", phrase, o.text)
		}
	}
}

// pair is a spec with traffic t from host a to host b. A semicolon stands for a line end.
func pair(inScenario, inTraffic string) string {
	return strings.ReplaceAll(fmt.Sprintf(`host "a" {};host "b" {};scenario "s" {;%s;traffic "t" {;from = host.a;to = host.b;messages = 20;%s;};};`, inScenario, inTraffic), ";", "\n")
}

// small keeps the messenger within an ordinary user's locked memory.
const small = `size = 256;segmentation { size = "1KiB" };`

func assert(condition string) string {
	return fmt.Sprintf(`assert {;condition = %s;error_message = "Not so.";}`, condition)
}

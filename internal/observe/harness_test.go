//go:build vm

package observe

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The tests here run small programs on the null device. They boot no guest.
const nullDevice = "../../fixtures/internal/nulldev/c/"

// built is the directory for what they compile.
var built string

func TestMain(m *testing.M) {
	built = must(os.MkdirTemp("", "rdmactl-observe"))
	defer os.RemoveAll(built)
	m.Run()
}

// build gives a function that makes a file once. OUTPUT in the command stands for its path.
func build(name string, command func() []string) func() string {
	return sync.OnceValue(func() string {
		output, args := filepath.Join(built, name), command()
		args[slices.Index(args, "OUTPUT")] = output
		for _, arg := range args {
			if strings.HasSuffix(arg, ".c") {
				must(os.Stat(arg)) // so that go test does not keep a result when the source changes
			}
		}
		if out, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			panic(fmt.Sprintf("%q: %v\n%s", args, err, out))
		}
		return output
	})
}

func cc(args ...string) []string { return append([]string{"cc", "-o", "OUTPUT", "-pthread"}, args...) }

// linked compiles against the device.
func linked(name string, args ...string) func() string {
	return build(name, func() []string { return cc(append(args, device())...) })
}

var (
	// As in libibverbs, the device's symbols have versions.
	device = build("libibverbs.so.1", func() []string {
		return cc("-O1", "-shared", "-fPIC", "-Wl,-soname,libibverbs.so.1,--version-script=testdata/versions", nullDevice+"extended.c")
	})
	exercise  = linked("exercise", "-O2", "-g", nullDevice+"exercise.c")
	sanitized = build("sanitized.so", func() []string {
		// The search for a site's caller reads the stack between other functions' variables.
		return []string{"c/build.sh", "cc", "OUTPUT", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "--param=asan-stack=0", "-lasan", "-lubsan"}
	})
	asan = sync.OnceValue(func() string {
		return strings.TrimSpace(string(must(exec.Command("cc", "-print-file-name=libasan.so").Output())))
	})
)

// trial is how a program is run under the observer.
type trial struct {
	*testing.T
	library  []byte
	preloads []string // the user's own
	orders   Orders
	faults   Faults
}

func shipped(t *testing.T) trial {
	return trial{T: t, library: must(libraries.ReadFile("lib/linux-" + runtime.GOARCH + ".so"))}
}

// bothBuilds runs a test with the library that ships, and with one under ASan and UBSan.
func bothBuilds(t *testing.T, test func(trial)) {
	t.Parallel()
	t.Run("shipped", func(t *testing.T) { test(shipped(t)) })
	t.Run("sanitized", func(t *testing.T) {
		test(trial{T: t, library: must(os.ReadFile(sanitized())), preloads: []string{asan()}})
	})
}

// run needs the command to succeed, and gives its ledger and its output.
func (t trial) run(command ...string) (*Snapshot, string) {
	t.Helper()
	l := must(newLedger(t.library, t.orders))
	defer l.Close()
	l.Impose(t.faults)
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.WaitDelay = time.Second
	env := []string{"LD_LIBRARY_PATH=" + built, "LD_PRELOAD=" + strings.Join(t.preloads, ":"), "ASAN_OPTIONS=detect_leaks=0"}
	cmd.Env = append(os.Environ(), l.Environment(env)...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, out)
	}
	return l.Snapshot(), string(out)
}

// take runs steps of exercise.c, which the observer must see whole.
func (t trial) take(steps ...string) *Snapshot {
	t.Helper()
	return t.observe(append([]string{exercise()}, steps...)...)
}

func (t trial) observe(command ...string) *Snapshot {
	t.Helper()
	s, _ := t.run(command...)
	if why := s.Blind(); why != "" {
		t.Fatalf("%q was not observed: %s", command, why)
	}
	return s
}

func want[T comparable](t trial, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Errorf("%s: got %+v, want %+v", what, got, wanted)
	}
}

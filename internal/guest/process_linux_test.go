package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// localMachine runs init's process server on this machine, so that the protocol is tested without a boot.
type localMachine struct {
	console
	cmd  *exec.Cmd
	once sync.Once
}

func (m *localMachine) stop() error {
	m.once.Do(func() {
		_ = m.cmd.Process.Kill()
		_ = m.cmd.Wait()
	})
	return nil
}

func localGuest(t *testing.T) *Guest {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, 0)
	must(t, err)
	theirs := os.NewFile(uintptr(pair[1]), "link")
	defer theirs.Close()
	m := &localMachine{cmd: exec.Command(selfPath)}
	m.cmd.Env = append(os.Environ(), roleVariable+"=server")
	m.cmd.ExtraFiles = []*os.File{theirs}
	m.cmd.Stderr = &m.console
	must(t, m.cmd.Start())
	g, err := connect(m, os.NewFile(uintptr(pair[0]), "link"))
	must(t, err)
	t.Cleanup(func() { g.Close() })
	return g
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func patient(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	return ctx
}

type outcome struct {
	status         int
	stdout, stderr string
}

func runIn(t *testing.T, g *Guest, stdin string, argv ...string) outcome {
	t.Helper()
	var stdout, stderr strings.Builder
	status, err := g.run(patient(t), argv, strings.NewReader(stdin), &stdout, &stderr)
	must(t, err)
	return outcome{status, stdout.String(), stderr.String()}
}

func TestProcesses(t *testing.T) { testProcesses(t, localGuest(t)) }

// testProcesses is what must hold for the local server and for a real guest alike.
func testProcesses(t *testing.T, g *Guest) {
	t.Run("commands", func(t *testing.T) { testCommands(t, g) })
	t.Run("64 at once are binary-clean", func(t *testing.T) { testManyAtOnce(t, g) })
	t.Run("an unread stream holds up no other", func(t *testing.T) { testBackPressure(t, g) })
	t.Run("a daemon does not keep the output open", func(t *testing.T) {
		got := runIn(t, g, "", "sh", "-c", "sleep 1000 & echo $!; head -c 1000000 /dev/zero")
		pid, zeros, _ := strings.Cut(got.stdout, "\n")
		if killed := runIn(t, g, "", "sh", "-c", `kill "$0"`, pid); killed.status != 0 || len(zeros) != 1000000 {
			t.Errorf("got %d bytes, and ending the daemon gave %+v", len(zeros), killed)
		}
	})
}

func testCommands(t *testing.T, g *Guest) {
	const awkward = "a 'b' \"c\" $d,\n\xff"
	t.Setenv("AWKWARD", awkward)
	dir, err := workingDirectory()
	must(t, err)
	for _, c := range []struct {
		stdin string
		argv  []string
		want  outcome
	}{
		{"in", []string{"sh", "-c", "cat; echo err >&2; exit 3"}, outcome{3, "in", "err\n"}},
		{"", []string{"sh", "-c", `printf %s "$0" "$AWKWARD"`, awkward}, outcome{0, awkward + awkward, ""}},
		{"", []string{"pwd", "-P"}, outcome{0, dir + "\n", ""}},
		{"", []string{"sh", "-c", "kill -TERM $$"}, outcome{143, "", ""}},
		{strings.Repeat("unread", 1<<20), []string{"true"}, outcome{}},
		{"", []string{"no-such-command"}, outcome{127, "", "cannot run \"no-such-command\" in the guest: executable file not found in $PATH\n"}},
		{"", []string{"/etc/passwd"}, outcome{126, "", "cannot run \"/etc/passwd\" in the guest: permission denied\n"}},
	} {
		if got := runIn(t, g, c.stdin, c.argv...); got != c.want {
			t.Errorf("%q gave %#v, want %#v", c.argv, got, c.want)
		}
	}
}

func testManyAtOnce(t *testing.T, g *Guest) {
	ctx := patient(t)
	var started, ended sync.WaitGroup
	started.Add(64)
	for i := range byte(64) {
		ended.Go(func() {
			p, err := g.Start(t.Context(), []string{"cat"}, nil)
			started.Done()
			if err != nil {
				t.Error(err)
				return
			}
			started.Wait()
			sent := make([]byte, 300_000) // more than a stream's window
			_, _ = rand.NewChaCha8([32]byte{i}).Read(sent)
			var got bytes.Buffer
			status, err := p.relay(ctx, bytes.NewReader(sent), &got)
			if status != 0 || err != nil || !bytes.Equal(got.Bytes(), sent) {
				t.Errorf("process %d: status %d, error %v, %d bytes back", i, status, err, got.Len())
			}
		})
	}
	ended.Wait()
}

func testBackPressure(t *testing.T, g *Guest) {
	flood, err := g.Start(t.Context(), []string{"cat", "/dev/zero"}, nil)
	must(t, err)
	for range 5 {
		if got := runIn(t, g, "through", "cat"); got.stdout != "through" {
			t.Errorf("got %+v beside the flood", got)
		}
	}
	must(t, flood.Kill())
	if status, err := flood.Wait(patient(t)); status != 137 || err != nil {
		t.Errorf("the killed process gave %d, %v", status, err)
	}
	if n, err := io.Copy(io.Discard, flood); n > 1<<20 || err != nil {
		t.Errorf("%d bytes were buffered, error %v", n, err)
	}
	must(t, flood.Kill())
	if _, err := flood.Write([]byte("late")); err == nil {
		t.Error("a write to an ended process succeeded")
	}
}

func TestDeathIsExplained(t *testing.T) {
	g := localGuest(t)
	p, err := g.Start(t.Context(), []string{"cat"}, nil)
	must(t, err)
	m := g.machine.(*localMachine)
	fmt.Fprintln(&m.console, "Kernel panic - not syncing")
	must(t, m.stop())

	if _, err := p.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
		t.Errorf("reading gave %v", err)
	}
	_, err = p.Wait(patient(t))
	wantError(t, err, "the guest died", "Kernel panic")
	_, err = g.Start(t.Context(), []string{"true"}, nil)
	wantError(t, err, "the guest died")
	must(t, g.Close())
	_, err = g.Start(t.Context(), []string{"true"}, nil)
	wantError(t, err, "the guest is closed")
}

func TestStartInAFrozenGuestEndsWithItsContext(t *testing.T) {
	g := localGuest(t)
	must(t, g.machine.(*localMachine).cmd.Process.Signal(unix.SIGSTOP))
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, errors.New("given up"))
	defer cancel()
	_, err := g.Start(ctx, []string{"true"}, nil)
	wantError(t, err, "given up")
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(b []byte) (int, error) { return f(b) }

func TestRunStreamsAndEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(patient(t))
	defer cancel()
	stdin, keepOpen := io.Pipe()
	defer keepOpen.Close()
	stdout := writerFunc(func(b []byte) (int, error) { cancel(); return len(b), nil })
	_, err := localGuest(t).run(ctx, []string{"sh", "-c", "echo started; cat"}, stdin, stdout, nil)
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRunReportsLostOutput(t *testing.T) {
	full := writerFunc(func([]byte) (int, error) { return 0, unix.ENOSPC })
	_, err := localGuest(t).run(patient(t), []string{"echo"}, nil, full, nil)
	wantError(t, err, "output", "no space left")
}

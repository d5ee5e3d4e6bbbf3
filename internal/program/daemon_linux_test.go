package program

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
)

// asListener holds the address on which the test's executable is to listen, as a daemon.
const asListener = "RDMACTL_TEST_LISTEN"

// listen prints a line for each connection, with its first word.
func listen(address string) error {
	l, err := net.Listen("tcp", address)
	for err == nil {
		var c net.Conn
		if c, err = l.Accept(); err == nil {
			word, _ := bufio.NewReader(c).ReadString('\n')
			fmt.Printf("accepted %q\n", strings.TrimSpace(word))
		}
	}
	return err
}

func launch(t *testing.T, set *Set, p Program) {
	t.Helper()
	if err := set.Launch(Launch{Program: p}, func() time.Duration { return 0 }, nil); err != nil {
		t.Fatal(err)
	}
}

func newSet(t *testing.T) *Set {
	set := new(Set)
	t.Cleanup(func() {
		if err := set.Close(); err != nil {
			t.Error(err)
		}
	})
	return set
}

func shell(script string) []string { return []string{"sh", "-c", script} }

func await(t *testing.T, set *Set, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s; the output is %q", what, set.Outputs())
		}
	}
}

func awaitOutput(t *testing.T, set *Set, name, text string) {
	t.Helper()
	await(t, set, text, func() bool { return strings.Contains(set.Outputs()[name], text) })
}

// holdPort listens on loopback. A machine with no IPv6 there gets IPv4.
func holdPort(t *testing.T, host string) (net.Listener, int) {
	t.Helper()
	l, err := net.Listen("tcp", host+":0")
	if err != nil {
		t.Logf("using IPv4: %v", err)
		if l, err = net.Listen("tcp", "127.0.0.1:0"); err != nil {
			t.Fatal(err)
		}
	}
	return l, l.Addr().(*net.TCPAddr).Port
}

func TestReadyPort(t *testing.T) {
	for name, c := range map[string]struct{ host, script string }{
		"IPv4":             {"127.0.0.1", `exec "$SELF"`},
		"IPv6":             {"[::1]", `exec "$SELF"`},
		"a child's socket": {"127.0.0.1", `("$SELF"; true); true`},
		"an orphan's":      {"127.0.0.1", `("$SELF" &); sleep 60`},
	} {
		t.Run(name, func(t *testing.T) {
			set := newSet(t)
			other, port := holdPort(t, c.host)
			address, gate := other.Addr().String(), t.TempDir()+"/gate"
			self, _ := os.Executable()
			launch(t, set, Program{
				Name: "p", ReadyPort: port, Env: []string{"SELF=" + self, "GATE=" + gate},
				Command: shell(`echo waiting; until [ -e "$GATE" ]; do sleep 0.01; done; export ` + asListener + `='` + address + `'; ` + c.script),
			})
			if awaitOutput(t, set, "p", "waiting"); set.Sample()["p"].Ready {
				t.Fatal("another process's socket made it ready")
			}
			if err := errors.Join(other.Close(), os.WriteFile(gate, nil, 0o600)); err != nil {
				t.Fatal(err)
			}
			await(t, set, "the port", func() bool { return set.Sample()["p"].Ready })

			client, err := net.Dial("tcp", address)
			if err != nil {
				t.Fatal(err)
			}
			defer client.Close()
			fmt.Fprintln(client, "first")
			awaitOutput(t, set, "p", `accepted "first"`)
			if got := set.Outputs()["p"]; strings.Count(got, "accepted") != 1 {
				t.Errorf("something else connected: %q", got)
			}
		})
	}
}

func TestReadyPortAndPatternAreBothNeeded(t *testing.T) {
	set := newSet(t)
	l, port := holdPort(t, "127.0.0.1")
	_ = l.Close()
	self, _ := os.Executable()
	launch(t, set, Program{Name: "deaf", ReadyPort: port, Ready: "up", Command: shell("echo up; sleep 60")})
	launch(t, set, Program{Name: "mute", ReadyPort: port, Ready: "accepted", Command: []string{self}, Env: []string{asListener + "=" + l.Addr().String()}})
	awaitOutput(t, set, "deaf", "up")
	await(t, set, "the port", func() bool { return listensOn(port, set.byName["mute"].keeper().Descendants()) })
	if s := set.Sample(); s["deaf"].Ready || s["mute"].Ready {
		t.Fatalf("one of the two was enough: %+v", s)
	}
	client, err := net.Dial("tcp", l.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	_ = client.Close()
	await(t, set, "both", func() bool { return set.Sample()["mute"].Ready })
}

func killing(name string, duration time.Duration) *fault.Effects {
	var e fault.Effects
	fault.Of(fault.KillProgram).Impose(&fault.Fault{Program: name, Duration: duration}, &e)
	return &e
}

// countsLives shows that each life finds what the last one left.
var countsLives = shell(`echo >> lives; echo "life $(wc -l < lives)."; exec sleep 60`)

func TestAKilledProgramStartsAgainWhenTheFaultHeals(t *testing.T) {
	set := newSet(t)
	launch(t, set, Program{Name: "p", Command: countsLives})
	launch(t, set, Program{Name: "p2", Command: countsLives})
	for life := 1; life <= 3; life++ {
		awaitOutput(t, set, "p", fmt.Sprintf("life %d.", life))
		set.Impose(killing("p", time.Second))
		await(t, set, "its death", func() bool { return len(set.byName["p"].keeper().Descendants()) == 0 })
		if s := set.Sample()["p"]; s.Exit != nil || s.Restarts != life-1 {
			t.Fatalf("while it is down: %+v", s)
		}
		if life < 3 {
			set.Impose(new(fault.Effects))
		}
	}
	if s := set.Sample()["p2"]; s.Exit != nil || s.Restarts != 0 {
		t.Errorf("the other program was hit: %+v", s)
	}
	set.End(false)
	if s := set.Sample()["p"]; s.Exit == nil || s.Exit.Failed() || s.Restarts != 2 {
		t.Errorf("ended while it was down: %+v, %+v", s, s.Exit)
	}
}

func TestProgramsThatAreKilledForGoodHaveNotFailed(t *testing.T) {
	set := newSet(t)
	launch(t, set, Program{Name: "early", Command: countsLives})
	set.Impose(killing("", 0))
	launch(t, set, Program{Name: "late", Command: countsLives})
	for _, name := range []string{"early", "late"} {
		await(t, set, "its end", func() bool { return set.Sample()[name].Exit != nil })
		if s := set.Sample()[name]; s.Exit.Failed() || s.Exit.Code != 137 || s.Restarts != 0 {
			t.Errorf("%s: %+v, %+v", name, s, s.Exit)
		}
	}
}

func TestALaterLifeCanFail(t *testing.T) {
	set := newSet(t)
	launch(t, set, Program{Name: "p", Command: shell(`mkdir lock || exit 3; echo up; exec sleep 60`)})
	awaitOutput(t, set, "p", "up\n")
	set.Impose(killing("p", time.Second))
	set.Impose(new(fault.Effects))
	await(t, set, "its end", func() bool { return set.Sample()["p"].Exit != nil })
	if s := set.Sample()["p"]; !s.Exit.Failed() || s.Exit.Code != 3 || s.Restarts != 1 {
		t.Errorf("%+v, %+v", s, s.Exit)
	}
}

func TestAProgramThatStartsAgainDuringAPauseIsPaused(t *testing.T) {
	set := newSet(t)
	launch(t, set, Program{Name: "p", Command: []string{"sleep", "600"}})
	first, both := set.byName["p"].keeper(), killing("p", time.Second)
	both.Paused = true
	set.Impose(both)
	set.Impose(&fault.Effects{Paused: true})
	await(t, set, "a stopped process", func() bool {
		k := set.byName["p"].keeper()
		return k != first && strings.Contains(strings.Join(k.Whereabouts(), ""), "state T")
	})
}

func TestKillsInQuickSuccession(t *testing.T) {
	set := newSet(t)
	launch(t, set, Program{Name: "p", Command: []string{"sleep", "600"}})
	await(t, set, "ten restarts", func() bool {
		for range 200 {
			set.Impose(killing("p", time.Second))
			set.Impose(new(fault.Effects))
		}
		s := set.Sample()["p"]
		if s.Exit != nil {
			t.Fatalf("it ended: %+v", s.Exit)
		}
		return s.Restarts >= 10
	})
}

package lab

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/guest"
	"github.com/rdmactl/rdmactl/internal/host"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// hangWord makes the test binary an agent that never greets the controller.
const hangWord = "hang"

func TestMain(m *testing.M) {
	guest.RunIfInit()
	switch os.Args[len(os.Args)-1] {
	case hangWord:
		hangInTheKernel()
	case agentarg.Word:
		if err := host.Serve(); err != nil {
			panic(err)
		}
	default:
		m.Run()
	}
}

func hangInTheKernel() {
	fmt.Println("about to hang")
	_, _ = syscall.Read(syscall.Stdin, make([]byte, 1))
}

func awaitHang(t *testing.T, r *remote) {
	t.Helper()
	if _, err := bufio.NewReader(r.process).ReadString('\n'); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if !strings.Contains(r.process.(inspectable).Threads(t.Context()), "(running)") {
			return
		}
	}
	t.Fatal("the agent never came to rest")
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func startHanging(t *testing.T, stderr io.Writer) localAgent {
	t.Helper()
	c, err := startChild(command(os.Args[0], hangWord), stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { stop(c) })
	agent := localAgent{c}
	awaitHang(t, &remote{process: agent})
	return agent
}

// hangingSite has an agent that hangs until its time is up.
type hangingSite struct {
	site
	t       *testing.T
	timeOut context.CancelCauseFunc
}

func (s hangingSite) start(_ context.Context, _ int, _ []control.Setup, stderr io.Writer) (process, error) {
	defer s.timeOut(errSlowStart)
	return startHanging(s.t, stderr), nil
}

func TestTimeOutSaysWhereTheAgentWas(t *testing.T) {
	ctx, timeOut := context.WithCancelCause(t.Context())
	l := newRealLab(&plan.Plan{Hosts: []plan.Host{{Name: "a"}}}, Options{}, hangingSite{t: t, timeOut: timeOut})
	_, err := l.Hosts(ctx, 0)
	if !errors.Is(err, errSlowStart) {
		t.Fatalf("got %v", err)
	}
	wantAll(t, err.Error(), "The agent's threads:", "S (sleeping)", "Its goroutines:", "lab.hangInTheKernel")
}

func TestAgentThatCannotAnswerShowsItsThreads(t *testing.T) {
	r := new(remote)
	agent := startHanging(t, &r.stderr)
	r.process = agent
	if err := agent.cmd.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	wantAll(t, r.whereabouts(time.Millisecond), "T (stopped)", "did not answer SIGQUIT")
}

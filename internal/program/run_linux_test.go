package program

import (
	"fmt"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/keeper"
)

func TestMain(m *testing.M) {
	keeper.RunIfKeeper()
	if address := os.Getenv(asListener); address != "" {
		panic(listen(address))
	}
	os.Exit(m.Run())
}

// No test can have the kernel hold a process. A keeper that is stopped has the same
// effect: SIGKILL is ordered, and the program lives on.
func TestAProgramThatOutlivesSIGKILLIsLeftBehind(t *testing.T) {
	defer func(was time.Duration) { killTimeout = was }(killTimeout)
	killTimeout = time.Millisecond

	var set Set
	script := `until read -r _ _ state _ < /proc/$PPID/stat; [ $state = T ]; do kill -STOP $PPID; done; echo $PPID last words; exec sleep 60`
	if err := set.Launch(Launch{Program: Program{Name: "p", Command: []string{"sh", "-c", script}}}, nil, nil); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); set.Outputs()["p"] == "" && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	set.End(false)
	wantWarnings(t, set.Sample()["p"])
	set.End(false)

	var stopped int
	if _, err := fmt.Sscanf(set.Outputs()["p"], "%d last words", &stopped); err != nil {
		t.Fatalf("its output is %q: %v", set.Outputs()["p"], err)
	}
	defer func() { _ = syscall.Kill(stopped, syscall.SIGCONT) }()
	s := set.Sample()["p"]
	wantWarnings(t, s, "after SIGKILL, and was left behind")
	wantWarnings(t, s, `("sleep") is in state`)
	if err := set.Close(); err != nil || s.Exit != nil {
		t.Errorf("closing gave %v, and the exit is %+v", err, s.Exit)
	}
}

func TestAPerftestThatFailedIsNotToldOfItsOptions(t *testing.T) {
	for script, want := range map[string]string{
		"exit 1":                    "failed and printed no results",
		"exit 0":                    "--output leaves the table out",
		"exit 0; ib_write_bw -n 50": "It may have been stopped early",
	} {
		var set Set
		if err := set.Launch(Launch{Program: Program{Name: "p", Format: FormatPerftest, Command: []string{"sh", "-c", script}}}, nil, nil); err != nil {
			t.Fatal(err)
		}
		for deadline := time.Now().Add(time.Minute); set.Sample()["p"].Exit == nil && time.Now().Before(deadline); {
			time.Sleep(time.Millisecond)
		}
		wantWarnings(t, set.Sample()["p"], want)
		if err := set.Close(); err != nil {
			t.Error(err)
		}
	}
}

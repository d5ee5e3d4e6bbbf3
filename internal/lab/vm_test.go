//go:build vm

package lab

import (
	"context"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// hanging is a guest in which the second host's agent does not start, for some boots.
type hanging struct {
	*vmSite
	boots int
}

func (h *hanging) start(ctx context.Context, host int, setups []control.Setup, stderr io.Writer) (process, error) {
	if host == 1 && h.boots > 0 {
		h.boots--
		return nil, errSlowStart
	}
	return h.vmSite.start(ctx, host, setups, stderr)
}

func TestHungGuestIsBootedOnceMore(t *testing.T) {
	var log strings.Builder
	p := &plan.Plan{Hosts: []plan.Host{{Name: "a"}, {Name: "b"}}}
	s, err := openVM(t.Context(), p, &log)
	if err != nil {
		t.Fatal(err)
	}
	l := newRealLab(p, Options{}, &hanging{s.(*vmSite), 3})
	defer l.Close()
	t.Run("a hung agent shows where it is", func(t *testing.T) {
		g, r := s.(*vmSite).guest, new(remote)
		if r.process, err = g.Start(t.Context(), []string{g.Executable(), hangWord}, &r.stderr); err != nil {
			t.Fatal(err)
		}
		awaitHang(t, r)
		wantAll(t, g.Threads(t.Context()), "process 1, thread ", "pipe_read < ")
		wantAll(t, r.whereabouts(time.Minute), "S (sleeping) in ", "pipe_read < ", "lab.hangInTheKernel")
	})
	if _, err := l.Hosts(t.Context(), 0); err == nil || !strings.Contains(err.Error(), errSlowStart.Error()) {
		t.Fatalf("two hung guests gave %v", err)
	}
	hosts, err := l.Hosts(t.Context(), 0)
	for _, host := range hosts {
		if err == nil {
			_, err = host.Check(t.Context(), 0)
		}
	}
	if err != nil || strings.Count(log.String(), "booted again") != 2 || !strings.Contains(log.String(), "b: "+errSlowStart.Error()) {
		t.Errorf("one hung guest gave %v, after:\n%s", err, &log)
	}
}

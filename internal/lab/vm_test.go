//go:build vm

package lab

import (
	"context"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/guest"
	"github.com/rdmactl/rdmactl/internal/host"
	"github.com/rdmactl/rdmactl/internal/plan"
)

func TestMain(m *testing.M) {
	guest.RunIfInit()
	if os.Args[len(os.Args)-1] != agentarg.Word {
		m.Run()
	} else if err := host.Serve(); err != nil {
		panic(err)
	}
}

// hanging is a guest in which the second host's agent does not start, for some boots.
type hanging struct {
	*vmSite
	boots int
}

func (h *hanging) start(ctx context.Context, host int, setup *control.Setup, stderr io.Writer) (process, error) {
	if host == 1 && h.boots > 0 {
		h.boots--
		return nil, errSlowStart
	}
	return h.vmSite.start(ctx, host, setup, stderr)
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
	if _, err := l.Hosts(t.Context(), 0); err == nil || !strings.Contains(err.Error(), errSlowStart.Error()) {
		t.Fatalf("two hung guests gave %v", err)
	}
	hosts, err := l.Hosts(t.Context(), 0)
	for _, host := range hosts {
		if err == nil {
			_, err = host.Check(t.Context())
		}
	}
	if err != nil || strings.Count(log.String(), "booted again") != 2 {
		t.Errorf("one hung guest gave %v, after:\n%s", err, &log)
	}
}

package verdict

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func TestWhatManyHostsSayIsSaidOnce(t *testing.T) {
	const hosts = 6
	p := new(plan.Plan)
	r := &evidence.Run{Reports: make([]*control.Report, hosts)}
	for i := range hosts {
		p.Hosts = append(p.Hosts, plan.Host{Name: fmt.Sprint("h", i)})
		r.Last = append(r.Last, control.Sample{LongestPause: time.Duration(i) * time.Second, Events: []control.Event{
			{Event: verbs.Event{Kind: abi.EventQPLastWQEReached}},
			{Event: verbs.Event{Kind: abi.EventQPFatal, QP: 1}},
			{Event: verbs.Event{Kind: abi.EventQPFatal, QP: 2}},
		}})
	}
	r.Layout = layout.New(p, new(plan.Case))
	r.Last[5].Events = append(r.Last[5].Events, control.Event{Event: verbs.Event{Kind: verbs.EventQPAccessError}})

	if got, want := deviceEvents(r), " The devices of h0, h1, h2, h3 and 2 more raised QP_FATAL. The device of h5 raised QP_ACCESS_ERR."; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if got := pauses(r); len(got) != 1 || !strings.HasPrefix(got[0], "The agents of h1, h2, h3, h4 and 1 more did not run for up to 5s") {
		t.Errorf("got %q", got)
	}
}

func TestATimerThatTheDriverDoesNotReportIsNotTakenForNone(t *testing.T) {
	asked, held := verbs.Path{AckTimeout: 14, Retry: 6, RNRDelay: 12}, verbs.Path{AckTimeout: 16, Retry: 7, RNRDelay: 13}
	if got := withHeldTimers(asked, held, 0); got != held {
		t.Errorf("with all reported, the path is %+v", got)
	}
	if got := withHeldTimers(asked, verbs.Path{}, nic.AckTimeout|nic.Retry|nic.RNRDelay); got != asked {
		t.Errorf("with none reported, the path is %+v", got)
	}
}

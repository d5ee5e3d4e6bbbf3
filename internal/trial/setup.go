package trial

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/rdmactl/rdmactl/internal/connect"
	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/health"
	"github.com/rdmactl/rdmactl/internal/lab"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
)

// SetUp takes the hosts through every phase up to the start.
func (t *Trial) SetUp(ctx context.Context) error {
	if err := errors.Join(t.run.Route(t.run.Devices), t.programs.bind()); err != nil {
		return err
	}
	if err := errors.Join(t.programs.checkFiles(), t.checkHosts(ctx)); err != nil {
		return err
	}
	if switched, ok := t.lab.(lab.Switched); ok {
		if err := switched.ResetFabric(ctx, t.run.Case); err != nil {
			return err
		}
	}
	offers := make([]control.Offers, len(t.hosts))
	err := t.each(ctx, preparing, func(ctx context.Context, i int) (err error) {
		offers[i], err = t.hosts[i].Prepare(ctx, t.run.Jobs[i])
		return err
	})
	if err == nil {
		err = t.programs.shipFiles(ctx)
	}
	if err == nil {
		err = t.connect(ctx, offers)
	}
	if err == nil {
		err = t.each(ctx, starting, func(ctx context.Context, i int) error { return t.hosts[i].Arm(ctx) })
	}
	if err == nil {
		err = t.startTogether(ctx)
	}
	return err
}

// checkHosts is the cheap part of what the doctor does.
func (t *Trial) checkHosts(ctx context.Context) error {
	if t.run.Plan.Lab.Kind == plan.LabSim {
		return nil
	}
	return t.each(ctx, checking, func(ctx context.Context, i int) error {
		job := &t.run.Jobs[i]
		var refusals []error
		for rail := range t.run.Devices[i] {
			state, err := t.hosts[i].Check(ctx, rail)
			if err != nil {
				return err
			}
			if rail == 0 { // the limit is the agent's
				refusals = append(refusals, health.Refusal(health.CheckJobMemlock(state, job, "this case")))
			}
			if slices.ContainsFunc(job.Traffic, func(p traffic.Part) bool { return p.Rail == rail }) ||
				slices.ContainsFunc(t.run.Programs, func(p evidence.Program) bool { return p.Host == i }) {
				refusals = append(refusals, health.Refusal(health.CheckNamespace(state, &t.run.Devices[i][rail])))
			}
		}
		return errors.Join(refusals...)
	})
}

// connect hands each end its peer's offer.
func (t *Trial) connect(ctx context.Context, offers []control.Offers) error {
	peers := make([]control.Offers, len(t.hosts))
	for i, job := range t.run.Jobs {
		for _, part := range job.Traffic {
			peers[i] = append(peers[i], make([]connect.Offer, len(part.Connections)))
		}
	}
	at := func(all []control.Offers, e layout.EndRef) *connect.Offer { return &all[e.Host][e.Part][e.Connection] }
	for _, connections := range t.run.Connections {
		for _, f := range connections {
			*at(peers, f.From), *at(peers, f.To) = *at(offers, f.To), *at(offers, f.From)
		}
	}
	// Once one host has failed, the others would wait for it in vain.
	abandoned, abandon := context.WithCancel(context.Background())
	defer abandon()
	return t.each(ctx, connecting, func(ctx context.Context, i int) (err error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(abandoned, cancel)()
		t.run.Connected[i], err = t.hosts[i].Connect(ctx, peers[i])
		if errors.Is(err, context.Canceled) && abandoned.Err() != nil {
			return nil
		} else if err != nil {
			abandon()
		}
		return err
	})
}

// startTogether has all hosts begin at one instant. It reads each one's clock a
// few times, and trusts the reading with the shortest round trip. That serves
// only to line them up: no figure depends on it.
func (t *Trial) startTogether(ctx context.Context) error {
	const readings = 3
	ahead := make([]time.Duration, len(t.hosts))
	t.run.First = make(evidence.Samples, len(t.hosts))
	began := t.lab.Now()
	err := t.each(ctx, starting, func(ctx context.Context, i int) (err error) {
		best := msgr.Never
		for n := 0; n < readings && best > 0; n++ {
			asked := t.lab.Now()
			sample, err := t.hosts[i].Sample(ctx)
			if err != nil {
				return err
			}
			if trip := t.lab.Now() - asked; trip < best {
				best, ahead[i] = trip, sample.Clock-asked-trip/2
			}
			t.run.First[i] = sample
		}
		return nil
	})
	if err != nil {
		return err
	}
	// The readings took several round trips, and Start has to make only half of one.
	t.lineUp = lineUp{ahead: ahead, lead: t.lab.Now() - began}
	t.start = t.lab.Now() + t.lineUp.lead
	return t.each(ctx, starting, func(ctx context.Context, i int) error { return t.hosts[i].Start(ctx, t.start+ahead[i]) })
}

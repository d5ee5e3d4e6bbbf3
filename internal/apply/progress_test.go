package apply

import (
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/plan"
)

func forecastOf(p *plan.Plan) *forecast {
	b := newBatch([]*plan.Plan{p}, 1)
	b.layOut()
	return b.newForecast()
}

func TestProgressHasTheRateAndTheTimeLeft(t *testing.T) {
	observed := make([]plan.Program, 1)
	observed[0].Observe = true
	f := forecastOf(&plan.Plan{Lab: plan.Lab{Kind: plan.LabVM}, Cases: []plan.Case{
		{Name: "short", Repeat: 2, Duration: 4 * time.Second, Programs: observed},
		{Name: "long", Repeat: 1, Duration: time.Minute},
	}})
	now := time.Unix(0, 0)
	f.now = func() time.Time { return now }
	var got Progress
	run := f.begin(0)
	sample := run.follow(func(p Progress) { got = p })
	for _, bytes := range []int64{1000, 1500} {
		now = now.Add(time.Second)
		sample(now.Sub(time.Unix(0, 0)), bytes, bytes)
	}
	if want := (Progress{Case: "short", Run: 1, Runs: 3, ThroughputBPS: 4000, Left: (2 + 4 + 60) * time.Second}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}

	run.end()
	run = f.begin(1)
	now = now.Add(time.Second)
	if run.follow(func(p Progress) { got = p })(time.Second, 0, 0); !got.Unmeasured {
		t.Errorf("a case with no traffic and no observed program has a rate: %+v", got)
	}
}

func TestALargeMessageDoesNotOutrunTheLink(t *testing.T) {
	f := forecastOf(&plan.Plan{Cases: []plan.Case{{Repeat: 1}}})
	now := time.Unix(0, 0)
	f.now = func() time.Time { return now }
	var fastest float64
	sample := f.begin(0).follow(func(p Progress) { fastest = max(fastest, p.ThroughputBPS) })
	for second := range int64(20) { // a message of 500 bytes takes 5 seconds
		now = now.Add(time.Second)
		sample(time.Duration(second)*time.Second, second/5, second/5*500)
	}
	if fastest != 800 {
		t.Errorf("the fastest rate was %v bit/s, on a link of 800", fastest)
	}
}

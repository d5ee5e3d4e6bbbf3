package traffic

import "time"

// Testify gives what a diagnosis reads of connection i, and no figures. It polls no CQ, so the run can go on.
func (r *Run) Testify(i int, now time.Duration) (end EndReport) {
	r.describe(&end, i, now)
	if t := r.apps[i].terminus; t != nil {
		end.ConsumeLeft = max(0, t.busyUntil-now)
	}
	return end
}

// describe adds what the messenger knows of connection i.
func (r *Run) describe(end *EndReport, i int, now time.Duration) {
	end.Ledger = r.Endpoint.Ledger(i, now)
	end.Ledger.Events = r.Endpoint.Events(i, now)
	if end.Condition = r.Endpoint.Condition(i, now); end.Condition.Flushed {
		end.Condition.FlushedAt -= r.times.Zero
	}
}

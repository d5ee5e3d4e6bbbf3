package trial

import (
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/plan"
)

func TestSampleInterval(t *testing.T) {
	const ms = time.Millisecond
	counted := &plan.Case{Timeout: time.Minute, StallAfter: 5 * time.Second}
	timed := &plan.Case{Timeout: time.Minute, StallAfter: 5 * time.Second, Warmup: time.Second, Duration: 2 * time.Second}
	for _, c := range []struct {
		name                string
		of                  *plan.Case
		elapsed, took, want time.Duration
	}{
		{"at first", counted, 80 * ms, ms / 10, 20 * ms},
		{"later", counted, 2000 * ms, ms, 100 * ms},
		{"after a slow sample", counted, 2000 * ms, 10 * ms, 300 * ms},
		{"after a very slow one", counted, 2000 * ms, 900 * ms, 500 * ms},
		{"early in a run of slow ones", counted, 200 * ms, 900 * ms, 200 * ms},
		{"near the end of the duration", timed, 2800 * ms, 900 * ms, 200 * ms},
		{"past it", timed, 3100 * ms, 900 * ms, 100 * ms},
		{"near the timeout", counted, time.Minute - 30*ms, ms, 30 * ms},
		{"under a short stall_after", &plan.Case{Timeout: time.Minute, StallAfter: 200 * ms}, 2000 * ms, 900 * ms, 50 * ms},
	} {
		if got := sampleInterval(c.of, c.elapsed, (&watcher{crew: &crew{run: new(evidence.Run)}}).restAfter(c.took, false)); got != c.want {
			t.Errorf("%s: %v, want %v", c.name, got, c.want)
		}
	}
}

package report

import (
	"encoding/json"
	"io"
	"time"

	"github.com/rdmactl/rdmactl/internal/apply"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Events writes what happens as JSON, one object a line.
type Events struct {
	out io.Writer
	err error
}

// NewEvents writes to w.
func NewEvents(w io.Writer) *Events { return &Events{out: w} }

// Err is the first error in writing.
func (e *Events) Err() error { return e.err }

type event struct {
	Type     string         `json:"type"`
	Start    *startEvent    `json:"start,omitempty"`
	Progress *progressEvent `json:"progress,omitempty"`
	Case     *result.Case   `json:"case,omitempty"`
	Summary  *summaryEvent  `json:"summary,omitempty"`
}

type startEvent struct {
	FormatVersion int        `json:"format_version"`
	Version       string     `json:"rdmactl_version"`
	Started       time.Time  `json:"started"`
	Seed          uint64     `json:"seed"`
	Lab           result.Lab `json:"lab"`
	Cases         int        `json:"cases"`
}

type progressEvent struct {
	Case          string   `json:"case"`
	Run           int      `json:"run"`
	Runs          int      `json:"runs"`
	ThroughputBPS *float64 `json:"throughput_bps"`
	LeftNS        *int64   `json:"left_ns"`
}

type summaryEvent struct {
	Status result.Status         `json:"status"`
	Error  string                `json:"error,omitempty"`
	Lab    result.Lab            `json:"lab"`
	Cases  map[result.Status]int `json:"cases"`
	Checks []result.Check        `json:"checks,omitempty"`
}

func (e *Events) write(ev event) {
	if e.err == nil {
		e.err = json.NewEncoder(e.out).Encode(ev)
	}
}

// Start is the first event.
func (e *Events) Start(r *result.Result) {
	e.write(event{Type: "start", Start: &startEvent{r.FormatVersion, r.Version, r.Started, r.Seed, r.Lab, len(r.Cases)}})
}

// Progress tells of a run that is under way.
func (e *Events) Progress(p apply.Progress) {
	ev := &progressEvent{Case: p.Case, Run: p.Run, Runs: p.Runs}
	if !p.WarmingUp && !p.Unmeasured {
		ev.ThroughputBPS = &p.ThroughputBPS
	}
	if p.Left > 0 {
		ev.LeftNS = new(int64(p.Left))
	}
	e.write(event{Type: "progress", Progress: ev})
}

// Case tells of a case that has ended.
func (e *Events) Case(c *result.Case) { e.write(event{Type: "case", Case: c}) }

// Summary is the last event.
func (e *Events) Summary(r *result.Result) {
	e.write(event{Type: "summary", Summary: &summaryEvent{r.Status, r.Error, r.Lab, countByStatus(r), r.Checks}})
}

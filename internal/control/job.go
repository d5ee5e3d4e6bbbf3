package control

import (
	"time"

	"github.com/rdmactl/rdmactl/internal/fault"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr"
)

// Job is one host's part of one run of a case.
type Job struct {
	Run              uint64 // tells this run's peers from any other's
	Seed             uint64
	Warmup, Duration time.Duration
	KeepGoing        bool // samples then have the trouble of each connection
	Traffic          []traffic.Part
	Faults           []fault.Fault
}

// LockedBytes is the memory that the job pins, with an estimate for the queues.
func (j *Job) LockedBytes() (total int64) {
	for i := range j.Traffic {
		total += j.Traffic[i].LockedBytes()
	}
	return total
}

// Times are the bounds of the job, if it starts at the given time.
func (j *Job) Times(start time.Duration) traffic.Times {
	t := traffic.Times{Zero: start, Start: start, Measured: start + j.Warmup, End: msgr.Never}
	if j.Duration > 0 {
		t.End = t.Measured + j.Duration
	}
	return t
}

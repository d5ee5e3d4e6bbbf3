package pattern

import "time"

// Workload is what a traffic block asks of each of its flows.
type Workload struct {
	Name          string
	Pattern       Name
	Sizes         Sizes
	ReplySizes    Sizes // only for rpc
	Messages      int64 // per flow; 0 to run for the case's duration
	Depth         int   // messages or requests outstanding per flow
	Bidirectional bool
	Rate          float64  // messages per second per flow; 0 for a closed loop
	Arrivals      Arrivals // only with a Rate
	ConsumeTime   time.Duration
	Verify        bool
	PersistPath   string // only for write_flush
	BurstMessages int    // only with ArrivalsBursts
	// It starts StartAt after the warm-up or, if After names traffics or programs,
	// that long after they have finished or are ready. With either it has no warm-up.
	StartAt time.Duration
	After   []string
}

// StartsLate reports whether a workload waits for a time or for others.
func StartsLate(w *Workload) bool { return w.StartAt > 0 || len(w.After) > 0 }

// Arrivals is how an open loop spaces its messages.
type Arrivals string

// The arrival processes.
const (
	ArrivalsUniform Arrivals = "uniform"
	ArrivalsPoisson Arrivals = "poisson"
	ArrivalsBursts  Arrivals = "bursts"
)

// Sizes is a weighted mix of message sizes, smallest first.
type Sizes []Size

// Size is one message size in a mix.
type Size struct {
	Label  string // as the spec spelt it
	Bytes  int
	Weight float64 // above 0
}

// Largest is the largest size in the mix, or 0 if it is empty.
func (s Sizes) Largest() int {
	if len(s) == 0 {
		return 0
	}
	return s[len(s)-1].Bytes
}

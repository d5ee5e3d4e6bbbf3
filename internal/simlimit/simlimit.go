// Package simlimit has the limits of a simulated device that a spec can exceed. The
// simulator enforces them, and the planner checks by them before anything runs.
package simlimit

// The limits.
const (
	CQDepth  = 1 << 22
	SGE      = 32
	Inline   = 512
	RdAtomic = 128

	RegionBits  = 36
	RegionBytes = 1 << RegionBits
)

package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// boundGarbage keeps the process to a little more than the most that has been live. By itself Go
// lets garbage grow as large as that, which would double the largest simulations.
func boundGarbage() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		limitMemory(0)
	}
}

// limitMemory has itself called again after the next collection.
func limitMemory(mostLive int64) {
	const leastRoom = 512 << 20
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	mostLive = max(mostLive, int64(live[0].Value.Uint64()))
	debug.SetMemoryLimit(mostLive + max(leastRoom, mostLive/4))
	runtime.AddCleanup(new(*byte), limitMemory, mostLive)
}

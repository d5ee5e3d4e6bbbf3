package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets garbage grow as large as what is live, which would double the largest simulations.
// It may take this much instead, or leastGarbagePercent of what is live if that is more.
const (
	mostGarbage         = 768 << 20
	leastGarbagePercent = 25
)

// boundGarbage paces the next collection, and has itself called after that. GOGC overrides it.
func boundGarbage() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(leastGarbagePercent, int(100*mostGarbage/max(mostGarbage, live[0].Value.Uint64()))))
	runtime.AddCleanup(new(*byte), func(struct{}) { boundGarbage() }, struct{}{})
}

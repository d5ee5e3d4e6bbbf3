//go:build full

package doctor

import (
	"flag"
	"testing"
)

var seeds = flag.Uint64("seeds", 100, "how many seeds TestFullRandomFaults tries")

func TestFullRandomFaults(t *testing.T) { tryRandomFaults(t, *seeds) }

package fastclock

import (
	"os"
	"strings"
)

// counter gives the time-stamp counter if Linux keeps time by it. Linux has then
// found that it is steady, and the same on every processor.
func counter() func() uint64 {
	source, _ := os.ReadFile("/sys/devices/system/clocksource/clocksource0/current_clocksource")
	if strings.TrimSpace(string(source)) != "tsc" {
		return nil
	}
	return rdtsc
}

func rdtsc() uint64

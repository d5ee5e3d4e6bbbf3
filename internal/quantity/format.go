package quantity

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// FormatBytes writes a size for people, to about three digits: "4KiB", "2.5MiB".
func FormatBytes(n int64) string {
	return scaled(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB")
}

// FormatBitRate writes bits per second for people, to about three digits: "9.42Gbit/s".
func FormatBitRate(bps float64) string {
	return scaled(bps, 1000, "bit/s", "kbit/s", "Mbit/s", "Gbit/s", "Tbit/s")
}

// FormatDuration writes a duration for people, to about three digits: "640us", "1.5s", "2m5s".
func FormatDuration(d time.Duration) string {
	switch {
	case d == 0:
		return "0s"
	case d.Abs() < time.Minute:
		return scaled(float64(d), 1000, "ns", "us", "ms", "s")
	}
	text := d.Round(time.Second).String()
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(text)
}

func scaled(value, step float64, units ...string) string {
	// Rounding comes first, or 999.9us would print as 1000us.
	for len(units) > 1 && math.Round(math.Abs(value)) >= step {
		value, units = value/step, units[1:]
	}
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64) + units[0]
	}
	return strconv.FormatFloat(value, 'g', 3, 64) + units[0]
}

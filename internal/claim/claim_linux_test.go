package claim

import (
	"crypto/rand"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestDeviceClaims(t *testing.T) {
	device := rand.Text()
	for _, c := range []struct {
		name          string
		first, second deviceClaim
		refused       bool
	}{
		{"one run", deviceClaim{device, "a", false}, deviceClaim{device, "a", false}, false},
		{"two runs", deviceClaim{device, "a", false}, deviceClaim{device, "b", false}, true},
		{"two devices", deviceClaim{device + "1", "a", false}, deviceClaim{device + "10", "b", false}, false},
		{"both share", deviceClaim{device, "a", true}, deviceClaim{device, "b", true}, false},
		{"the first is unaware", deviceClaim{device, "a", false}, deviceClaim{device, "b", true}, true},
		{"the second is unaware", deviceClaim{device, "a", true}, deviceClaim{device, "b", false}, true},
		{"long names", deviceClaim{device + strings.Repeat("d", 38), strings.Repeat("a", 99), false}, deviceClaim{device + strings.Repeat("d", 38), "b", false}, true},
	} {
		first, err := c.first.take()
		if err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		second, err := c.second.take()
		if (err != nil) != c.refused {
			t.Errorf("%s: the second claim gave %v", c.name, err)
		}
		_, _ = unix.Close(first), unix.Close(second)
	}
}

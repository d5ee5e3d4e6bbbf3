package compare

import (
	"slices"
	"strings"
	"testing"

	"github.com/rdmactl/rdmactl/runner/result"
)

func TestASettingThatDiffersIsNeverCutOff(t *testing.T) {
	fault := map[string]any{"at": "0s", "duration": "1ms", "host": "b", "kind": "link_down"}
	for want, value := range map[string]any{
		`[{"at":"0s","duration":"1ms","host":"b","kind":"link_down"}]`: []any{fault},
		"a list of 3 items":        []any{fault, fault, fault},
		"a block of 3 settings":    map[string]any{"a": fault, "b": fault, "c": fault},
		"a text of 200 characters": strings.Repeat("é", 200),
	} {
		if got := differences("x", nil, value); !slices.Equal(got, []string{"x is null, then " + want}) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestSettingsThatDifferHaveTheirUnits(t *testing.T) {
	settings := func(bps float64, bytes int) map[string]any {
		return generic(&result.Settings{
			Bandwidth: map[string]float64{"a": bps},
			Faults:    []result.FaultSettings{{Bandwidth: bps}},
			Fabric:    &result.FabricSettings{IncreaseStep: bps, BufferSize: bytes},
			Traffic: map[string]*result.TrafficSettings{"t": {
				Size: map[int]float64{bytes: 1},
				To:   []result.EndSettings{{Segmentation: result.SegmentationSettings{Size: bytes}}},
			}},
		})
	}
	want := []string{
		`bandwidth.a is "100Gbit/s", then "25Gbit/s"`,
		`fabric.buffer_size is "4KiB", then "1MiB"`,
		`fabric.increase_step is "100Gbit/s", then "25Gbit/s"`,
		`faults[0].bandwidth is "100Gbit/s", then "25Gbit/s"`,
		`traffic.t.size is "4KiB", then "1MiB"`,
		`traffic.t.to[0].segmentation.size is "4KiB", then "1MiB"`,
	}
	if got := differences("", settings(100e9, 4096), settings(25e9, 1<<20)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	if got := differences("", settings(100e9, 4096), settings(100e9+1, 4097)); len(got) != len(want) {
		t.Errorf("rounding hid a difference: %q", got)
	}
}

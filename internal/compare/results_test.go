package compare

import (
	"slices"
	"strings"
	"testing"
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

package provenance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// VariableChanges has a phrase for each variable that two runs recorded with different values.
func VariableChanges(before, after map[string]json.RawMessage) (changes []string) {
	for _, name := range slices.Sorted(maps.Keys(after)) {
		if was, is := compact(before[name]), compact(after[name]); was != "" && was != is {
			changes = append(changes, fmt.Sprintf("%s is %.40s, then %.40s", name, was, is))
		}
	}
	return changes
}

// compact is the same for a value that has been through a file and one that has not.
func compact(value json.RawMessage) string {
	var text, escaped bytes.Buffer
	_ = json.Compact(&text, value) // one that is absent stays empty
	json.HTMLEscape(&escaped, text.Bytes())
	return escaped.String()
}

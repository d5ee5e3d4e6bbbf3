package report

import (
	"bytes"
	"encoding/json"

	"github.com/rdmactl/rdmactl/runner/result"
)

// matrixOf gives a case's axes in order of declaration, and their values as text.
func matrixOf(c *result.Case) (axes []string, values map[string]string) {
	values = map[string]string{}
	decoder := json.NewDecoder(bytes.NewReader(c.Matrix))
	_, _ = decoder.Token() // the brace; without one the loop finds no name
	for decoder.More() {
		var raw json.RawMessage
		token, _ := decoder.Token()
		axis, isName := token.(string)
		if !isName || decoder.Decode(&raw) != nil {
			break
		}
		var value string
		if raw[0] != '"' || json.Unmarshal(raw, &value) != nil {
			var compact bytes.Buffer
			_ = json.Compact(&compact, raw) // it has just been decoded
			value = compact.String()
		}
		axes, values[axis] = append(axes, axis), value
	}
	return axes, values
}

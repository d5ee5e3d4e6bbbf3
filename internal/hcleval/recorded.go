package hcleval

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
)

// Recorded is what a result may keep of one of the spec's variables.
type Recorded struct {
	Value  json.RawMessage // nil if it is withheld
	Secret bool            // it is withheld as one, and not for its size or its source
}

// longestRecorded is the most JSON that is kept of one variable.
const longestRecorded = 4 << 10

var (
	secretName     = regexp.MustCompile(`(?i)passw|passphrase|secret|token|credential|api_?key|(^|[_-])(pass|pwd|key|auth)($|[_-])`)
	passwordInText = regexp.MustCompile(`://[^/\s@]+@|PRIVATE KEY-----`)
)

// RecordedVariables are those of the spec itself, once it is evaluated.
func (ev *Evaluator) RecordedVariables() map[string]Recorded { return ev.recorded }

func (ev *Evaluator) record(variables map[string]*variable, values cty.Value) {
	ev.recorded = map[string]Recorded{}
	for name, v := range variables {
		ev.recorded[name] = v.record(values.GetAttr(name))
	}
}

// record withholds what may be a secret, unless the variable says that it is not. Results
// are published as artifacts, and the environment is how a CI system hands over its secrets.
func (v *variable) record(value cty.Value) Recorded {
	s := screening{room: longestRecorded, suspect: secretName.MatchString(v.Name())}
	fits := s.screen(value)
	fromEnvironment := v.input != nil && strings.HasPrefix(v.input.origin, envPrefix)
	if secret := v.sensitive.Or(s.suspect); secret || !fits || v.sensitive.Or(fromEnvironment) {
		return Recorded{Secret: secret}
	}
	text, err := ctyjson.SimpleJSONValue{Value: value}.MarshalJSON()
	if err != nil || len(text) > longestRecorded {
		return Recorded{}
	}
	return Recorded{Value: text}
}

// screening looks for secrets in a value. It gives up on one that is too large to keep.
type screening struct {
	room    int
	suspect bool
}

func (s *screening) screen(value cty.Value) (fits bool) {
	switch s.room--; {
	case !value.IsKnown():
		return false
	case value.IsNull():
	case value.Type() == cty.String:
		s.room -= len(value.AsString())
		s.suspect = s.suspect || passwordInText.MatchString(value.AsString())
	case value.CanIterateElements():
		for key, element := range value.Elements() {
			if s.suspect = s.suspect || IsMapping(value) && secretName.MatchString(key.AsString()); !s.screen(element) {
				return false
			}
		}
	}
	return s.room >= 0
}

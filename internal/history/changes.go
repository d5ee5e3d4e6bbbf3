package history

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"strings"
	"unique"

	"github.com/rdmactl/rdmactl/internal/compare"
	"github.com/rdmactl/rdmactl/internal/provenance"
	"github.com/rdmactl/rdmactl/runner/result"
)

// conditions are a case with only its settings, its programs' commands and its hosts' equipment, as JSON.
// They seldom change, so a year of runs shares a few.
type conditions = unique.Handle[string]

func conditionsOf(c *result.Case) conditions {
	bare := result.Case{Scenario: c.Scenario, Settings: c.Settings}
	bare.Hosts, bare.Program = map[string]*result.Host{}, map[string]*result.Program{}
	for name, p := range c.Program {
		if p != nil {
			bare.Program[name] = &result.Program{Command: p.Command}
		}
	}
	for name, h := range c.Hosts {
		if h == nil {
			continue
		}
		bare.Hosts[name] = &result.Host{Kernel: h.Kernel, Device: h.Device, Port: h.Port}
		for _, rail := range h.Rails {
			bare.Hosts[name].Rails = append(bare.Hosts[name].Rails, result.Rail{Device: rail.Device, Port: rail.Port})
		}
	}
	text, _ := json.Marshal(bare) // it was decoded from JSON
	return unique.Make(string(text))
}

func caseOf(c conditions) *result.Case {
	bare := new(result.Case)
	_ = json.Unmarshal([]byte(c.Value()), bare) // conditionsOf wrote it
	return bare
}

// changesAlong sets each sighting that counts against the last one that did.
func changesAlong(sightings []sighting) [][]string {
	changes := make([][]string, len(sightings))
	var before *sighting
	for i := range sightings {
		if after := &sightings[i]; after.leftOut == "" {
			if before != nil {
				changes[i] = changesBetween(before, after)
			}
			before = after
		}
	}
	return changes
}

func changesBetween(before, after *sighting) (changes []string) {
	if before.lab.Description != after.lab.Description {
		changes = append(changes, fmt.Sprintf("The lab is %q, then %q.", before.lab.Description, after.lab.Description))
	}
	if before.version != after.version {
		changes = append(changes, fmt.Sprintf("rdmactl is %s, then %s.", before.version, after.version))
	}
	if variables := provenance.VariableChanges(before.variables(), after.variables()); len(variables) > 0 {
		changes = append(changes, "The variables differ: "+strings.Join(variables, "; ")+".")
	}
	if before.conditions != after.conditions {
		changes = append(changes, compare.Changes(caseOf(before.conditions), caseOf(after.conditions), after.lab)...)
	}
	return changes
}

// variables are those of the case's own spec, since a suite's others do not bear on it.
func (s *sighting) variables() map[string]json.RawMessage {
	own := maps.Clone(s.Variables)
	maps.DeleteFunc(own, func(name string, _ json.RawMessage) bool { return path.Dir(name) != s.spec })
	return own
}

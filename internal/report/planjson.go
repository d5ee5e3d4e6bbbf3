package report

import (
	"encoding/json"
	"strings"

	"github.com/rdmactl/rdmactl/internal/draft"
	"github.com/rdmactl/rdmactl/internal/finding"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/setting"
	"github.com/rdmactl/rdmactl/runner/result"
)

// validationFormat rises only if a field goes or changes its meaning.
const validationFormat = 1

// Validation is what validate -json prints. docs/editors.md describes it, and programs rely on it.
type Validation struct {
	FormatVersion int               `json:"format_version"`
	Valid         bool              `json:"valid"`
	Diagnostics   []finding.Finding `json:"diagnostics"`
}

// Validate takes what loading some specs gave.
func Validate(plans []*plan.Plan, err error) Validation {
	v := Validation{FormatVersion: validationFormat, Valid: err == nil, Diagnostics: append([]finding.Finding{}, finding.In(err)...)}
	for _, p := range plans {
		v.Diagnostics = append(v.Diagnostics, plan.Findings(p)...)
	}
	return v
}

// Planning is what plan -json prints.
type Planning struct {
	Validation
	Specs []plannedSpec `json:"specs"`
}

type plannedSpec struct {
	Directory string        `json:"directory"`
	Lab       plannedLab    `json:"lab"`
	Hosts     []plannedHost `json:"hosts"`
	Cases     []plannedCase `json:"cases"`
}

type plannedLab struct {
	Kind plan.LabKind `json:"kind"`
	Name string       `json:"name"`
}

type plannedHost struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels,omitempty"`
	NICs   []plannedNIC      `json:"nics"`
}

type plannedNIC struct {
	Name  string            `json:"name"`
	Place map[string]string `json:"place"`
}

type plannedCase struct {
	Name        string           `json:"name"`
	Scenario    string           `json:"scenario"`
	Description string           `json:"description,omitempty"`
	Tags        []string         `json:"tags,omitempty"`
	Matrix      json.RawMessage  `json:"matrix"`
	Enabled     bool             `json:"enabled"`
	Settings    *result.Settings `json:"settings"`
	Flows       []plannedFlows   `json:"flows"`
	Programs    []plannedProgram `json:"programs"`
	LockedBytes map[string]int64 `json:"locked_bytes"`
}

// plannedFlows are those of one traffic from one NIC to another.
type plannedFlows struct {
	Traffic string `json:"traffic"`
	From    string `json:"from"`
	To      string `json:"to"`
	Count   int    `json:"count"`
}

type plannedProgram struct {
	Name    string   `json:"name"`
	Host    string   `json:"host"`
	Command []string `json:"command"`
}

// Plans is Validate with the plans themselves. It has none if there is an error.
func Plans(plans []*plan.Plan, err error) Planning {
	all := Planning{Validate(plans, err), []plannedSpec{}}
	if err != nil {
		return all
	}
	for _, p := range plans {
		s := plannedSpec{Directory: plan.OriginOf(p).Dir, Lab: plannedLab{p.Lab.Kind, p.Lab.Name}, Hosts: []plannedHost{}, Cases: []plannedCase{}}
		for i := range p.Hosts {
			s.Hosts = append(s.Hosts, hostAsPlanned(&p.Hosts[i]))
		}
		for i, drafted := range draft.Result(p).Cases {
			s.Cases = append(s.Cases, caseAsPlanned(p, &p.Cases[i], drafted.Settings))
		}
		all.Specs = append(all.Specs, s)
	}
	return all
}

func hostAsPlanned(h *plan.Host) plannedHost {
	host := plannedHost{Name: h.Name, Labels: h.Labels}
	for _, rail := range plan.Rails(h) {
		place := map[string]string{}
		for _, word := range setting.Place.Show(&rail) {
			name, value, _ := strings.Cut(word, "=")
			place[name] = value
		}
		host.NICs = append(host.NICs, plannedNIC{rail.Name, place})
	}
	return host
}

func caseAsPlanned(p *plan.Plan, c *plan.Case, settings *result.Settings) plannedCase {
	planned := plannedCase{
		Name: c.Name, Scenario: c.Scenario, Description: c.Description, Tags: c.Tags, Matrix: c.Matrix, Enabled: c.Enabled, Settings: settings,
		Flows: flowsAsPlanned(p, c), Programs: []plannedProgram{}, LockedBytes: map[string]int64{},
	}
	for _, program := range c.Programs {
		planned.Programs = append(planned.Programs, plannedProgram{program.Name, p.Hosts[program.Host].Name, program.Command})
	}
	if len(c.Traffic) > 0 { // what a program locks is not known
		for i, locked := range layout.LockedBytes(p, c) {
			planned.LockedBytes[p.Hosts[i].Name] = locked
		}
	}
	return planned
}

func flowsAsPlanned(p *plan.Plan, c *plan.Case) []plannedFlows {
	all, index := []plannedFlows{}, map[plannedFlows]int{}
	add := func(traffic string, from, to plan.End) {
		flows := plannedFlows{Traffic: traffic, From: plan.EndName(p, from), To: plan.EndName(p, to)}
		if _, listed := index[flows]; !listed {
			index[flows], all = len(all), append(all, flows)
		}
		all[index[flows]].Count++
	}
	for _, t := range c.Traffic {
		for _, conn := range t.Connections {
			if add(t.Name, conn.From, conn.To); t.Bidirectional {
				add(t.Name, conn.To, conn.From)
			}
		}
	}
	return all
}

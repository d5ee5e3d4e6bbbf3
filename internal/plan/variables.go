package plan

import "github.com/rdmactl/rdmactl/internal/hcleval"

// Variables are what a result may keep of the spec's, by name.
func Variables(p *Plan) map[string]hcleval.Recorded { return p.variables }

// SetVariables gives a plan those.
func SetVariables(p *Plan, variables map[string]hcleval.Recorded) { p.variables = variables }

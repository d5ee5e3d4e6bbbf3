package plan

import "github.com/rdmactl/rdmactl/internal/finding"

// Findings are a plan's warnings as data.
func Findings(p *Plan) []finding.Finding { return p.findings }

// SetFindings gives a plan those.
func SetFindings(p *Plan, warnings []finding.Finding) { p.findings = warnings }

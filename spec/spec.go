// Package spec is the front of the spec language. It turns HCL files into a checked,
// fully expanded Plan, which a program may read or change before package runner applies it.
//
// The code behind it, under internal/:
//
//	hcleval  files, variables, functions and the limits on evaluation
//	setting  each attribute, declared once with its type, range and default
//	blocks   what rdmactl's blocks mean, and the checks between them
//	plan     the types of a plan, which plan.go names here for other programs
//	layout   cuts a case into one job for each host, and checks the memory that takes
package spec

import (
	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/metric"
)

type (
	// Options are the parts of a command line that shape a plan.
	Options = blocks.Options
	// Var is a -var or a -var-file.
	Var = hcleval.Var
	// Names are what a command line can pick from a spec.
	Names = blocks.Names
)

// Load reads a spec and expands it into a plan. It contacts nothing. The error
// lists every mistake that was found, each with its file, line and source.
func Load(opts Options) (*Plan, error) { return blocks.Load(opts) }

// ListNames finds the names in a spec without evaluating it, for completion. It
// passes over whatever is wrong.
func ListNames(paths []string) Names { return blocks.ListNames(paths) }

// Format returns a spec or variable file in the canonical layout, as UTF-8 with
// Unix line ends. A JSON file is checked and returned as it is. The name is for
// error messages, and tells the two syntaxes apart.
func Format(name string, src []byte) ([]byte, error) { return hcleval.Format(name, src) }

// ParseMetric reads one entry of a compare block's metrics.
func ParseMetric(name, better string) (Metric, error) { return metric.Parse(name, better) }

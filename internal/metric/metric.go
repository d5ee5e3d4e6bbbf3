// Package metric names one figure of a result by its path, as an assertion would.
package metric

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// Metric is a figure to compare.
type Metric struct {
	// Path leads from a case's figures to a number, by names and list indexes.
	Path   []string
	Better string // "higher" or "lower"
}

// Name spells the path as an assertion would.
func (m Metric) Name() (name string) {
	for _, step := range m.Path {
		if step != "" && strings.Trim(step, "0123456789") == "" {
			name += "[" + step + "]"
		} else {
			name = hcleval.Member(name, step)
		}
	}
	return name
}

// Parse reads one entry of a compare block's metrics.
func Parse(name, better string) (Metric, error) {
	return parse(name, cty.StringVal(better))
}

func parse(name string, better cty.Value) (m Metric, err error) {
	const longest = 1024
	steps, diags := hclsyntax.ParseTraversalAbs([]byte(name[:min(len(name), longest)]), "", hcl.InitialPos)
	if diags.HasErrors() || len(name) > longest {
		return m, fmt.Errorf(`%q is not a path such as traffic.bulk.throughput_bps or hosts["client[0]"].cpu_ns`, hcleval.Shorten(name, 80))
	}
	for _, step := range steps {
		key, _ := hcleval.StepName(step)
		if index, ok := step.(hcl.TraverseIndex); ok {
			key = hcleval.Describe(index.Key)
		}
		m.Path = append(m.Path, key)
	}
	if better.IsNull() {
		better = cty.StringVal("null")
	}
	if m.Better, err = hcleval.OneOf("higher", "lower")(better); err != nil {
		return m, fmt.Errorf("for %s, say which is better: %w", name, err)
	}
	return m, nil
}

// Parser reads the metrics of a compare block. Names has the keys of the figures that
// are keyed by a declared name.
func Parser(figures *hcleval.Shape, names map[string][]string) hcleval.Parser[[]Metric] {
	return func(v cty.Value) (all []Metric, err error) {
		if !hcleval.IsMapping(v) || v.LengthInt() == 0 {
			return nil, hcleval.Expected(`a map such as { "traffic.bulk.throughput_bps" = "higher" }`, v)
		}
		for name, better := range v.Elements() {
			m, err := parse(name.AsString(), better)
			if err == nil {
				err = m.check(figures, names)
			}
			if err != nil {
				return nil, err
			}
			all = append(all, m)
		}
		return all, nil
	}
}

// check follows the path through the shape of the figures, as far as that is known.
func (m Metric) check(s *hcleval.Shape, names map[string][]string) error {
	missing := func(step int, choices []string) error {
		parent := Metric{Path: m.Path[:step]}.Name()
		if step == 0 {
			parent = "a case's figures"
		}
		return fmt.Errorf("there is no %q in %s.%s", m.Path[step], parent, hcleval.Suggest(m.Path[step], choices))
	}
	if keys, known := names[m.Path[0]]; known && len(m.Path) > 1 && !slices.Contains(keys, m.Path[1]) {
		return missing(1, keys)
	}
	for i, step := range m.Path {
		if s == nil {
			return nil
		}
		next, ok := s.Step(step)
		if !ok {
			return missing(i, s.Names())
		}
		s = next
	}
	if s != nil && !s.IsScalar() {
		return fmt.Errorf("%s is not one number.%s", m.Name(), hcleval.Suggest("", s.Names()))
	}
	return nil
}

package hcleval

import (
	"fmt"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// explainReference adds a suggestion to the error for a name that does not exist.
func (m *meter) explainReference(path hcl.Traversal, ctx *hcl.EvalContext, diags hcl.Diagnostics) (cty.Value, hcl.Diagnostics) {
	var roots []string
	for outer := ctx; outer != nil; outer = outer.Parent() {
		roots = append(roots, SortedKeys(outer.Variables)...)
	}
	if root := path.RootName(); !slices.Contains(roots, root) {
		return Unknown, hcl.Diagnostics{Diagnostic(path[0].SourceRange(), "Unknown name", "Nothing is named %q here. If it is text, put it in quotes.%s", root, Suggest(root, roots))}
	}
	for n := len(path) - 1; n > 0; n-- {
		parent, failed := path[:n].TraverseAbs(ctx)
		if failed.HasErrors() {
			continue
		}
		if parent.Type() == unmeasuredType {
			return parent, nil
		}
		if name, ok := StepName(path[n]); ok && IsMapping(parent) {
			m.charge(parent.LengthInt())
			return Unknown, hcl.Diagnostics{unknownName(path[n].SourceRange(), pathText(path[:n]), name, KeysOf(parent))}
		}
		break
	}
	return Unknown, diags
}

func unknownName(at hcl.Range, parent, name string, choices []string) *hcl.Diagnostic {
	return Diagnostic(at, "Unknown name", "There is no %q in %s.%s", name, parent, Suggest(name, choices))
}

// KeysOf lists a map's or an object's keys in order.
func KeysOf(mapping cty.Value) []string { return SortedKeys(mapping.AsValueMap()) }

// StepName returns the name that one step of a reference selects.
func StepName(step hcl.Traverser) (string, bool) {
	switch step := step.(type) {
	case hcl.TraverseRoot:
		return step.Name, true
	case hcl.TraverseAttr:
		return step.Name, true
	case hcl.TraverseIndex:
		if IsString(step.Key) {
			return step.Key.AsString(), true
		}
	}
	return "", false
}

func pathText(path hcl.Traversal) (text string) {
	for _, step := range path {
		if name, ok := StepName(step); ok {
			text = Member(text, name)
		} else if index, ok := step.(hcl.TraverseIndex); ok {
			text += "[" + Describe(index.Key) + "]"
		}
	}
	return text
}

// Member spells a reference to one member of parent.
func Member(parent, name string) string {
	switch {
	case parent == "":
		return name
	case hclsyntax.ValidIdentifier(name):
		return parent + "." + name
	}
	return fmt.Sprintf("%s[%q]", parent, name)
}

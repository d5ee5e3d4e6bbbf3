package editor

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl-lang/schema"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// schemaAt is the language, with the variables that can be set at a place.
func (w Workspace) schemaAt(p place, files []outline) *schema.BodySchema {
	switch {
	case isVarFile(p.path):
		return withVariables(&schema.BodySchema{}, declared(files, "variable", opaque))
	case len(p.blocks) > 0 && p.blocks[0].Type == "module" && language().Blocks["module"] != nil:
		call := language().Blocks["module"].Copy()
		call.Body = withVariables(call.Body, declared(w.moduleOf(p.blocks[0].AsHCLBlock()), "variable", opaque))
		return &schema.BodySchema{Blocks: map[string]*schema.BlockSchema{"module": call}}
	}
	return language()
}

// scope has the names that can be read at a place.
type scope struct {
	*name
	splats map[*hclsyntax.AnonSymbolExpr]*name
}

func (w Workspace) scopeAt(p place, files []outline) scope {
	s := scope{group(""), map[*hclsyntax.AnonSymbolExpr]*name{}}
	if isVarFile(p.path) {
		return s
	}
	s.name = w.globals(files)
	for _, b := range p.blocks {
		s.enter(b, p, files)
	}
	return s
}

// enter adds the names that a block gives to the expressions within it.
func (s scope) enter(b *hclsyntax.Block, p place, files []outline) {
	attrs, kind := b.Body.Attributes, b.Type
	switch {
	case kind == "dynamic" && len(b.Labels) > 0:
		kind = b.Labels[0]
		iterator := kind
		if attr := attrs["iterator"]; attr != nil {
			iterator = hcl.ExprAsKeyword(attr.Expr)
		}
		s.members[iterator] = s.iteration(attrs[hcleval.ForEach])
	case attrs[hcleval.ForEach] != nil:
		s.members["each"] = s.iteration(attrs[hcleval.ForEach])
	case attrs["count"] != nil, kind == "place":
		s.members["count"] = withDocs("This instance.", map[string]string{"index": "Its number, from 0."})
	}
	switch kind {
	case "scenario":
		s.members["matrix"] = axes(p.file.Bytes, b.Body)
	case "profile": // it may be used in any scenario
		s.members["matrix"] = everyAxis(files)
	case "assert":
		maps.Copy(s.members, s.figuresOf(p.blocks[0], p.file.Bytes).members)
	case "check":
		one := s.figuresOf(p.blocks[0], p.file.Bytes)
		one.members["matrix"], one.members["name"] = s.members["matrix"], &name{doc: "The case's name."}
		s.members["cases"] = &name{doc: "The scenario's cases, each with its `matrix` and its figures.", element: one}
		s.members["case"] = &name{doc: "The cases by their keys, as in `case[\"size=64,mode=busy\"]`.", element: one}
		delete(s.members, "matrix")
	}
}

func (s scope) iteration(over *hclsyntax.Attribute) *name {
	n := withDocs("This element.", map[string]string{"key": "The element's key.", "value": "The element."})
	if over != nil {
		if element := s.resolve(over.Expr).each(); element != nil {
			n.members["value"] = element
		}
	}
	return n
}

func axes(text []byte, scenario *hclsyntax.Body) *name {
	matrix := group("This case's value on each axis.")
	for _, b := range scenario.Blocks {
		if b.Type == "matrix" {
			matrix.addAttributes(text, b.AsHCLBlock())
		}
	}
	delete(matrix.members, "exclude")
	return matrix
}

func everyAxis(files []outline) *name {
	matrix := axes(nil, &hclsyntax.Body{})
	for _, f := range files {
		for _, scenario := range f.blocks.OfType("scenario") {
			if body, native := scenario.Body.(*hclsyntax.Body); native {
				maps.Copy(matrix.members, axes(f.text, body).members)
			}
		}
	}
	return matrix
}

// figuresOf has the figures of a case, with the names of its traffics, programs and hosts.
func (s scope) figuresOf(scenario *hclsyntax.Block, text []byte) *name {
	roots := group("A case.")
	for key, root := range figure(figures).all() {
		root.members, roots.members[key] = map[string]*name{}, root
	}
	for _, b := range scenario.Body.Blocks {
		if root := roots.members[b.Type]; root.each() != nil && len(b.Labels) == 1 {
			root.members[b.Labels[0]] = &name{doc: quote(text, b.Range()), shape: root.each().shape}
		}
	}
	for key, host := range s.members["host"].all() {
		if hosts := roots.members["hosts"]; host.element == nil { // only evaluation can name the others
			hosts.members[key] = hosts.each()
		}
	}
	return roots
}

// walk visits the parts of an expression that enclose a place, from the outside. On its way it binds the names that they give.
func (s scope) walk(p place, visit func(hclsyntax.Node)) {
	if p.attr == nil {
		return
	}
	_ = hclsyntax.VisitAll(p.attr.Expr, func(n hclsyntax.Node) hcl.Diagnostics {
		if !n.Range().ContainsPos(p.pos) {
			return nil
		}
		switch e := n.(type) {
		case *hclsyntax.ForExpr:
			if !e.CollExpr.Range().ContainsPos(p.pos) {
				s.members[e.ValVar], s.members[e.KeyVar] = s.resolve(e.CollExpr).each(), nil
				delete(s.members, "")
			}
		case *hclsyntax.SplatExpr:
			s.splats[e.Item] = s.resolve(e.Source).each()
		}
		visit(n)
		return nil
	})
}

// keepsElements are the functions that give a collection of the same things as their first argument.
var keepsElements = []string{"values", "tolist", "toset", "reverse", "slice", "concat", "distinct"}

// resolve finds what an expression stands for, without evaluating it.
func (s scope) resolve(expr hclsyntax.Expression) *name {
	switch e := expr.(type) {
	case *hclsyntax.ScopeTraversalExpr:
		return follow(s.members[e.Traversal.RootName()], e.Traversal[1:])
	case *hclsyntax.RelativeTraversalExpr:
		return follow(s.resolve(e.Source), e.Traversal)
	case *hclsyntax.IndexExpr:
		return s.resolve(e.Collection).each()
	case *hclsyntax.ParenthesesExpr:
		return s.resolve(e.Expression)
	case *hclsyntax.AnonSymbolExpr:
		return s.splats[e]
	case *hclsyntax.ForExpr:
		inner := scope{&name{members: maps.Clone(s.members)}, s.splats}
		inner.members[e.ValVar] = s.resolve(e.CollExpr).each()
		return &name{element: inner.resolve(e.ValExpr)}
	case *hclsyntax.FunctionCallExpr:
		switch {
		case len(e.Args) == 0:
		case e.Name == "one", e.Name == "element":
			return s.resolve(e.Args[0]).each()
		case slices.Contains(keepsElements, e.Name):
			return &name{element: s.resolve(e.Args[0]).each()}
		}
	}
	return nil
}

func follow(n *name, steps hcl.Traversal) *name {
	for _, step := range steps {
		n = n.step(step)
	}
	return n
}

// reference is one step of a path, such as the bulk of traffic.bulk.messages.
type reference struct {
	at             hcl.Range
	parent, target *name
}

// referenceAt finds the step at a place. It is zero if there is none.
func (s scope) referenceAt(p place) (found reference) {
	s.walk(p, func(n hclsyntax.Node) {
		var parent *name
		var steps hcl.Traversal
		switch e := n.(type) {
		case *hclsyntax.ScopeTraversalExpr:
			root := hcl.TraverseAttr{Name: e.Traversal.RootName(), SrcRange: e.Traversal[0].SourceRange()}
			parent, steps = s.name, append(hcl.Traversal{root}, e.Traversal[1:]...)
		case *hclsyntax.RelativeTraversalExpr:
			parent, steps = s.resolve(e.Source), e.Traversal
		}
		for _, step := range steps {
			target := parent.step(step)
			if step.SourceRange().ContainsPos(p.pos) {
				found = reference{step.SourceRange(), parent, target}
			}
			parent = target
		}
	})
	return found
}

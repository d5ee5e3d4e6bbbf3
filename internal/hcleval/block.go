package hcleval

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Block is a block whose structure has been checked and whose expressions have
// not been evaluated. Checking first finds a misspelt attribute even in a
// disabled scenario, or in a dynamic block that generates nothing.
type Block struct {
	*Schema
	Labels   []string
	At       hcl.Range
	Attrs    map[string]*Attribute
	Children []*Block
	// Damaged is set if something in it was refused, so that what remains is
	// not also blamed for the gap.
	Damaged   bool
	generator *Block // the dynamic block whose content this is, if any
}

// Attribute is an expression with its name and its place.
type Attribute struct {
	Name string
	At   hcl.Range
	Expr hclsyntax.Expression // metered; nil for a keyword or a type
	raw  hcl.Expression       // as parsed
}

// Name is the block's last label.
func (b *Block) Name() string { return b.Labels[len(b.Labels)-1] }

// AttrsInOrder returns the attributes in order of declaration.
func (b *Block) AttrsInOrder() []*Attribute {
	return slices.SortedFunc(maps.Values(b.Attrs), inSourceOrder)
}

func inSourceOrder(a, b *Attribute) int { return compareRanges(a.At, b.At) }

// ChildrenOf returns the blocks of one kind in this one, as they were written.
func (b *Block) ChildrenOf(kind string) (found []*Block) {
	for _, child := range b.Children {
		if child.Kind == kind {
			found = append(found, child)
		}
	}
	return found
}

// readBlock checks a body and everything in it against its schema.
func (ev *Evaluator) readBlock(body hcl.Body, s *Schema, at hcl.Range) *Block {
	b := &Block{Schema: s, At: at, Attrs: map[string]*Attribute{}}
	before := ev.Failures
	attrs, nested := ev.content(body, s)
	for name, attr := range attrs {
		b.Attrs[name] = &Attribute{Name: name, At: attr.Range, raw: attr.Expr}
		if name != "type" && name != "iterator" || s.Freeform {
			b.Attrs[name].Expr = ev.meter.wrap(ev.native(attr.Expr))
		}
	}
	for _, name := range s.Required {
		if b.Attrs[name] == nil {
			ev.Errorf(at, "Missing "+name, "The attribute %q is required here.", name)
		}
	}
	b.Damaged = ev.Failures > before
	for _, raw := range nested {
		if child := ev.readChild(raw, s); child != nil {
			b.Children = append(b.Children, child)
		} else {
			b.Damaged = true
		}
	}
	return b
}

func (ev *Evaluator) content(body hcl.Body, s *Schema) (hcl.Attributes, hcl.Blocks) {
	if s.Freeform {
		attrs, diags := body.JustAttributes()
		for _, d := range diags {
			for name, advice := range s.NotBlocks {
				if strings.Contains(d.Summary, strconv.Quote(name)+" block") {
					d.Detail = advice
				}
			}
		}
		ev.Add(diags...)
		return attrs, nil
	}
	var want hcl.BodySchema
	for _, name := range slices.Concat(s.Required, s.Optional) {
		want.Attributes = append(want.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, child := range s.Blocks {
		want.Blocks = append(want.Blocks, hcl.BlockHeaderSchema{Type: child.Kind, LabelNames: child.Labels})
	}
	if slices.ContainsFunc(s.Blocks, func(child *Schema) bool { return child.Dynamic }) {
		want.Blocks = append(want.Blocks, hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}})
	}
	content, diags := body.Content(&want)
	for _, d := range diags {
		ev.Add(ev.explainMisplaced(d, s))
	}
	return content.Attributes, content.Blocks
}

// explainMisplaced improves on HCL's error for a name that is right, but not here, or not in this language.
func (ev *Evaluator) explainMisplaced(d *hcl.Diagnostic, s *Schema) *hcl.Diagnostic {
	if d.Subject == nil || !strings.HasPrefix(d.Summary, "Unsupported") {
		return d
	}
	name := ev.source(*d.Subject)
	for _, child := range s.Blocks {
		if slices.Contains(child.Optional, name) {
			d.Detail = fmt.Sprintf("%q is not expected here. It belongs in a %s block.", name, child.Kind)
		} else if ours := child.OtherNames[name]; ours != "" && !strings.Contains(d.Detail, "Did you mean") {
			d.Detail = fmt.Sprintf("%q is not expected here. Write %q, in a %s block.", name, ours, child.Kind)
		}
	}
	if ours := s.OtherNames[name]; ours != "" {
		d.Detail = fmt.Sprintf("%q is not expected here. Write %q.", name, ours)
	}
	return d
}

func (ev *Evaluator) readChild(raw *hcl.Block, parent *Schema) *Block {
	kind, generated := raw.Type, raw.Type == "dynamic"
	if generated {
		kind = raw.Labels[0]
	}
	var kinds []string
	for _, s := range parent.Blocks {
		switch {
		case generated && !s.Dynamic:
		case s.Kind != kind:
			kinds = append(kinds, s.Kind)
		case generated:
			return ev.readDynamic(raw, s)
		case !ev.validLabels(raw.Labels, raw.DefRange), !ev.acceptsLabels(s, raw):
			return nil
		default:
			b := ev.readBlock(raw.Body, s, raw.DefRange)
			b.Labels = raw.Labels
			return b
		}
	}
	ev.Errorf(raw.DefRange, "Unsupported block type", "A dynamic block cannot make %q blocks here.%s", kind, Suggest(kind, kinds))
	return nil
}

func (ev *Evaluator) readDynamic(raw *hcl.Block, s *Schema) *Block {
	generator := ev.readBlock(raw.Body, s.generator(), raw.DefRange)
	if generator.Damaged {
		return nil
	}
	if len(generator.Children) != 1 {
		ev.Errorf(raw.DefRange, "Invalid dynamic block", "A dynamic block needs exactly one content block.")
		return nil
	}
	if iterator := generator.Attrs["iterator"]; iterator != nil && hcl.ExprAsKeyword(iterator.raw) == "" {
		ev.Errorf(iterator.At, "Invalid iterator", "An iterator is a single name, with no quotes.")
		return nil
	}
	content := generator.Children[0]
	content.Schema, content.At, content.generator = s, raw.DefRange, generator
	return content
}

func (ev *Evaluator) validLabels(labels []string, at hcl.Range) bool {
	for _, label := range labels {
		if strings.TrimSpace(label) == "" || len(label) > maxNameBytes || strings.ContainsFunc(label, unicode.IsControl) {
			ev.Errorf(at, "Invalid name", "A name must be 1 to %d bytes long, with no control characters.", maxNameBytes)
			return false
		}
	}
	return true
}

func (ev *Evaluator) acceptsLabels(s *Schema, raw *hcl.Block) bool {
	if s.CheckLabels == nil {
		return true
	}
	refusal := s.CheckLabels(raw.Labels, raw.DefRange)
	if refusal != nil {
		ev.Add(refusal)
	}
	return refusal == nil
}

// Distinct drops, and reports, each block whose name an earlier one has.
func Distinct[B interface{ itself() *Block }](ev *Evaluator, blocks []B) []B {
	first := map[string]*Block{}
	return slices.DeleteFunc(blocks, func(each B) bool {
		b := each.itself()
		if earlier := first[b.Name()]; earlier != nil {
			ev.duplicate(b.At, earlier.At, b.Kind, b.Name())
			return true
		}
		first[b.Name()] = b
		return false
	})
}

// itself is also the block of a scope.
func (b *Block) itself() *Block { return b }

func (r *Report) duplicate(at, earlier hcl.Range, kind, name string) {
	r.Errorf(at, "Duplicate "+kind, "There is already a %s named %q, at %s.", kind, name, Place(earlier))
}

// PlaceOf is where an attribute stands, or else where its block does.
func (b *Block) PlaceOf(name string) hcl.Range {
	if attr := b.Attrs[name]; attr != nil {
		return attr.At
	}
	return b.At
}

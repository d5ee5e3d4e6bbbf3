package spec

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// block is a block whose structure has been checked and whose expressions have
// not been evaluated. Checking first finds a misspelt attribute even in a
// disabled scenario, or in a dynamic block that generates nothing.
type block struct {
	*schema
	labels   []string
	at       hcl.Range
	attrs    map[string]*attribute
	children []*block
	// damaged is set if something in it was refused, so that what remains is
	// not also blamed for the gap.
	damaged   bool
	generator *block // the dynamic block whose content this is, if any
}

type attribute struct {
	name string
	at   hcl.Range
	expr hclsyntax.Expression // metered; nil for a keyword or a type
	raw  hcl.Expression       // as parsed
}

func (b *block) name() string { return b.labels[len(b.labels)-1] }

// attrsInOrder returns the attributes in order of declaration.
func (b *block) attrsInOrder() []*attribute {
	return slices.SortedFunc(maps.Values(b.attrs), inSourceOrder)
}

func inSourceOrder(a, b *attribute) int { return compareRanges(a.at, b.at) }

func (b *block) childrenOf(kind string) (found []*block) {
	for _, child := range b.children {
		if child.kind == kind {
			found = append(found, child)
		}
	}
	return found
}

// readBlock checks a body and everything in it against its schema.
func (l *loader) readBlock(body hcl.Body, s *schema, at hcl.Range) *block {
	b := &block{schema: s, at: at, attrs: map[string]*attribute{}}
	before := l.failures
	attrs, nested := l.content(body, s)
	for name, attr := range attrs {
		b.attrs[name] = &attribute{name: name, at: attr.Range, raw: attr.Expr}
		if name != "type" && name != "iterator" || s.freeform {
			b.attrs[name].expr = l.meter.wrap(l.native(attr.Expr))
		}
	}
	for _, name := range s.required {
		if b.attrs[name] == nil {
			l.errorf(at, "Missing "+name, "The attribute %q is required here.", name)
		}
	}
	b.damaged = l.failures > before
	for _, raw := range nested {
		if child := l.readChild(raw, s); child != nil {
			b.children = append(b.children, child)
		} else {
			b.damaged = true
		}
	}
	return b
}

func (l *loader) content(body hcl.Body, s *schema) (hcl.Attributes, hcl.Blocks) {
	if s.freeform {
		attrs, diags := body.JustAttributes()
		for _, d := range diags {
			if s.kind == "matrix" && strings.Contains(d.Summary, `"exclude" block`) {
				d.Detail = `Write the rules as an attribute: exclude = [{ size = "1MiB", mode = "busy" }].`
			}
		}
		l.add(diags...)
		return attrs, nil
	}
	var want hcl.BodySchema
	for _, name := range slices.Concat(s.required, s.optional) {
		want.Attributes = append(want.Attributes, hcl.AttributeSchema{Name: name})
	}
	for _, child := range s.blocks {
		want.Blocks = append(want.Blocks, hcl.BlockHeaderSchema{Type: child.kind, LabelNames: child.labels})
	}
	if slices.ContainsFunc(s.blocks, func(child *schema) bool { return child.dynamic }) {
		want.Blocks = append(want.Blocks, hcl.BlockHeaderSchema{Type: "dynamic", LabelNames: []string{"type"}})
	}
	content, diags := body.Content(&want)
	for _, d := range diags {
		l.add(l.explainMisplaced(d, s))
	}
	return content.Attributes, content.Blocks
}

// explainMisplaced improves on HCL's error for a name that is right, but not here.
func (l *loader) explainMisplaced(d *hcl.Diagnostic, s *schema) *hcl.Diagnostic {
	if d.Subject == nil || !strings.HasPrefix(d.Summary, "Unsupported") {
		return d
	}
	name := l.source(*d.Subject)
	for _, child := range s.blocks {
		if slices.Contains(child.optional, name) {
			d.Detail = fmt.Sprintf("%q is not expected here. It belongs in a %s block.", name, child.kind)
		}
	}
	return d
}

func (l *loader) readChild(raw *hcl.Block, parent *schema) *block {
	kind, generated := raw.Type, raw.Type == "dynamic"
	if generated {
		kind = raw.Labels[0]
	}
	var kinds []string
	for _, s := range parent.blocks {
		switch {
		case generated && !s.dynamic:
		case s.kind != kind:
			kinds = append(kinds, s.kind)
		case generated:
			return l.readDynamic(raw, s)
		case !l.validLabels(raw.Labels, raw.DefRange):
			return nil
		case kind == "lab" && !l.knownLabKind(raw):
			return nil
		default:
			b := l.readBlock(raw.Body, s, raw.DefRange)
			b.labels = raw.Labels
			return b
		}
	}
	l.errorf(raw.DefRange, "Unsupported block type", "A dynamic block cannot make %q blocks here.%s", kind, suggest(kind, kinds))
	return nil
}

func (l *loader) readDynamic(raw *hcl.Block, s *schema) *block {
	generator := l.readBlock(raw.Body, s.generator(), raw.DefRange)
	if generator.damaged {
		return nil
	}
	if len(generator.children) != 1 {
		l.errorf(raw.DefRange, "Invalid dynamic block", "A dynamic block needs exactly one content block.")
		return nil
	}
	if iterator := generator.attrs["iterator"]; iterator != nil && hcl.ExprAsKeyword(iterator.raw) == "" {
		l.errorf(iterator.at, "Invalid iterator", "An iterator is a single name, with no quotes.")
		return nil
	}
	content := generator.children[0]
	content.schema, content.at, content.generator = s, raw.DefRange, generator
	return content
}

func (l *loader) validLabels(labels []string, at hcl.Range) bool {
	for _, label := range labels {
		if strings.TrimSpace(label) == "" || len(label) > maxNameBytes || strings.ContainsFunc(label, unicode.IsControl) {
			l.errorf(at, "Invalid name", "A name must be 1 to %d bytes long, with no control characters.", maxNameBytes)
			return false
		}
	}
	return true
}

// distinct drops, and reports, each block whose name an earlier one has.
func distinct[B interface{ itself() *block }](l *loader, blocks []B) []B {
	first := map[string]*block{}
	return slices.DeleteFunc(blocks, func(each B) bool {
		b := each.itself()
		if earlier := first[b.name()]; earlier != nil {
			l.duplicate(b.at, earlier.at, b.kind, b.name())
			return true
		}
		first[b.name()] = b
		return false
	})
}

// itself is also the block of a scope.
func (b *block) itself() *block { return b }

func (r *report) duplicate(at, earlier hcl.Range, kind, name string) {
	r.errorf(at, "Duplicate "+kind, "There is already a %s named %q, at %s.", kind, name, place(earlier))
}

// scope is a block together with the names that its expressions can read.
type scope struct {
	*loader
	*block
	ctx *hcl.EvalContext
}

func withNames(parent *hcl.EvalContext, names map[string]cty.Value) *hcl.EvalContext {
	ctx := parent.NewChild()
	ctx.Variables = names
	return ctx
}

// nested returns the blocks of one kind in this one, with dynamic blocks expanded.
func (s scope) nested(kind string) (found []scope) {
	for _, child := range s.childrenOf(kind) {
		if child.generator == nil {
			found = append(found, scope{s.loader, child, s.ctx})
		} else {
			found = append(found, s.generate(child)...)
		}
	}
	if len(found) > 1 && found[0].single {
		s.errorf(found[1].at, "Duplicate "+kind, "There may be only one %s block here, and there is one at %s.", kind, place(found[0].at))
		return found[:1]
	}
	return found
}

func (s scope) generate(content *block) (made []scope) {
	iterator := content.kind
	if attr := content.generator.attrs["iterator"]; attr != nil {
		iterator = hcl.ExprAsKeyword(attr.raw)
	}
	each := need(scope{s.loader, content.generator, s.ctx}, "for_each", collection)
	if !each.given() {
		return nil
	}
	for key, value := range each.value.Elements() {
		if !s.spend(blockWork, content.at) {
			return nil
		}
		ctx := withNames(s.ctx, map[string]cty.Value{iterator: cty.ObjectVal(map[string]cty.Value{"key": key, "value": value})})
		b := *content
		if want := len(content.schema.labels); want > 0 {
			labels := need(scope{s.loader, content.generator, ctx}, "labels", exactly(want, listOf(text)))
			if !labels.given() || !s.validLabels(labels.value, labels.attr.at) {
				continue
			}
			b.labels = labels.value
		}
		made = append(made, scope{s.loader, &b, ctx})
	}
	return made
}

package editor

import (
	"maps"
	"reflect"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/runner/result"
)

// name is something that an expression can read. A nil name is one of which nothing is known.
type name struct {
	doc     string
	members map[string]*name
	element *name // of a collection
	// shape, if set, has more members. It is followed only on demand, since it may contain itself.
	shape *hcleval.Shape
}

func group(doc string) *name { return &name{doc: doc, members: map[string]*name{}} }

// all lists the members.
func (n *name) all() map[string]*name {
	all := map[string]*name{}
	if n == nil {
		return all
	}
	if n.shape != nil {
		for _, key := range n.shape.Names() {
			all[key] = figure(n.shape.Member(key))
		}
	}
	maps.Copy(all, n.members)
	return all
}

// each is an element of a collection.
func (n *name) each() *name {
	switch {
	case n == nil:
		return nil
	case n.shape != nil:
		element, _ := n.shape.Step("")
		return figure(element)
	}
	return n.element
}

// step goes down by a name or an index.
func (n *name) step(step hcl.Traverser) *name {
	key, _ := hcleval.StepName(step)
	if member, found := n.all()[key]; found {
		return member
	}
	return n.each()
}

var figures = hcleval.ShapeOf(reflect.TypeFor[result.Figures]())

func figure(shape *hcleval.Shape) *name {
	if shape == nil {
		return nil
	}
	n := &name{doc: "Figures of the case, as a result has them.", shape: shape}
	if shape.IsScalar() {
		n.doc = "A figure of the case, as a result has it."
	}
	return n
}

// ofType has the names within a type of value.
func ofType(t cty.Type) *name {
	n := group("A " + t.FriendlyName() + ".")
	switch {
	case t.IsObjectType():
		for key, member := range t.AttributeTypes() {
			n.members[key] = ofType(member)
		}
	case t.IsCollectionType():
		n.element = ofType(t.ElementType())
	}
	return n
}

// withDocs is an object whose members have only words about them.
func withDocs(doc string, members map[string]string) *name {
	n := group(doc)
	for key, doc := range members {
		n.members[key] = &name{doc: doc}
	}
	return n
}

// mostQuoted bounds the lines of a declaration that are shown.
const mostQuoted = 15

// quote shows a declaration. It is indented, since a user's text could end a fence.
func quote(text []byte, at hcl.Range) string {
	lines := strings.Split(hcleval.Shorten(string(at.SliceBytes(text)), 2000), "\n")
	if len(lines) > mostQuoted {
		lines = append(lines[:mostQuoted], "...")
	}
	return "    " + strings.Join(lines, "\n    ")
}

func extent(b *hcl.Block) hcl.Range {
	if body, native := b.Body.(*hclsyntax.Body); native {
		return hcl.RangeBetween(b.DefRange, body.SrcRange)
	}
	return b.DefRange
}

// declared finds the blocks of one kind in some files, by their names.
func declared(files []outline, kind string, within func(*hcl.Block) *name) *name {
	root := group(blockDocs[kind])
	for _, f := range files {
		for _, b := range f.blocks.OfType(kind) {
			n := within(b)
			n.doc = quote(f.text, extent(b))
			root.members[b.Labels[0]] = n
		}
	}
	return root
}

func opaque(*hcl.Block) *name { return &name{} }

// repeated is a collection of instances if the block has a count or a for_each.
func repeated(b *hcl.Block, instance *name) *name {
	if attrs := attributes(b); attrs["count"] != nil || attrs[hcleval.ForEach] != nil {
		return &name{element: instance}
	}
	return instance
}

func node(b *hcl.Block) *name { return repeated(b, ofType(hcleval.CountedHandle)) }

// addAttributes adds the names that a locals block or a matrix gives.
func (n *name) addAttributes(text []byte, b *hcl.Block) {
	for key, attr := range attributes(b) {
		n.members[key] = &name{doc: quote(text, attr.Range)}
	}
}

// globals are the names that every expression of some files can read.
func (w Workspace) globals(files []outline) *name {
	locals := group(blockDocs["locals"])
	for _, f := range files {
		for _, b := range f.blocks.OfType("locals") {
			locals.addAttributes(f.text, b)
		}
	}
	outputs := func(call *hcl.Block) *name { return repeated(call, declared(w.moduleOf(call), "output", opaque)) }
	return &name{members: map[string]*name{
		"var": declared(files, "variable", opaque), "local": locals, "module": declared(files, "module", outputs),
		"host": declared(files, "host", node), "switch": declared(files, "switch", node),
		"link": declared(files, "link", opaque), "profile": declared(files, "profile", opaque),
		"lab":  withDocs("The chosen lab.", map[string]string{"kind": "The kind of the chosen lab.", "name": "The name of the chosen lab."}),
		"path": withDocs("Directories.", map[string]string{"module": "The directory of this module.", "root": "The directory of the spec."}),
	}}
}

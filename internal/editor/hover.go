package editor

import (
	"context"
	"strings"

	"github.com/hashicorp/hcl-lang/decoder"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// Hover explains what stands at an offset in a file's Text. The Markdown is empty if there is nothing to say.
func (w Workspace) Hover(ctx context.Context, path string, offset int) (markdown string, about Span) {
	files := w.filesWith(path)
	file, _ := hcleval.ParseDraft(path, w.Text(path))
	p, ok := placeIn(path, file, offset)
	if !ok || len(files) == 0 {
		return "", Span{}
	}
	if p.attr != nil {
		names := w.scopeAt(p, files)
		if step := names.referenceAt(p); step.target != nil {
			return step.target.doc, spanOf(step.at)
		}
		// hcl-lang does not look into a value of any type, so it is shown the call alone. Any other value is explained by its attribute.
		at := p.attr.NameRange.Start
		names.walk(p, func(n hclsyntax.Node) {
			if call, isCall := n.(*hclsyntax.FunctionCallExpr); isCall && call.NameRange.ContainsPos(p.pos) {
				p.attr.Expr, at = call, p.pos
			}
		})
		p.pos = at
	}
	found, _ := p.decoder(decoder.PathContext{Schema: w.schemaAt(p, files), Functions: functions()}).HoverAtPos(ctx, path, p.pos)
	if found == nil { // with or without an error, which says that nothing known stands here
		return "", Span{}
	}
	heading, rest, _ := strings.Cut(found.Content.Value, "\n")
	return withoutConstraint(heading) + "\n" + rest, spanOf(found.Range)
}

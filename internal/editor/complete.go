package editor

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl-lang/decoder"
	"github.com/hashicorp/hcl-lang/lang"
	"github.com/hashicorp/hcl-lang/schema"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// Kind is what a candidate is.
type Kind int

// The kinds.
const (
	Value Kind = iota
	Attribute
	Block
	Reference
	Function
)

var kinds = map[lang.CandidateKind]Kind{lang.AttributeCandidateKind: Attribute, lang.BlockCandidateKind: Block, lang.FunctionCandidateKind: Function}

// Candidate is something that could be typed.
type Candidate struct {
	Label, Detail string
	Kind          Kind
	Doc           string // in Markdown
	Replaces      Span
	Text          string
	Snippet       string // if set, it can stand for Text in an editor that has snippets
}

// Complete lists what could stand at an offset in a file's Text.
func (w Workspace) Complete(ctx context.Context, path string, offset int) []Candidate {
	files, text := w.filesWith(path), w.Text(path)
	if len(files) == 0 {
		return nil
	}
	c := cursorAt(text, min(offset, len(text)))
	if c.role == nothing {
		return nil
	}
	p, ok := placeIn(path, c.mend(path), c.word.Start)
	if !ok {
		return nil
	}
	files = append(files, outlineOf(path, p.file)) // the mended text may declare what the broken text hides
	var all []Candidate
	switch c.role {
	case itemName, label:
		all = c.fromDecoder(ctx, p, decoder.PathContext{Schema: w.schemaAt(p, files)})
	case member:
		all = c.members(w.scopeAt(p, files).referenceAt(p).parent)
	default:
		all = w.values(ctx, c, p, files)
	}
	typed := strings.ToLower(string(text[c.word.Start:min(offset, len(text))]))
	return slices.DeleteFunc(all, func(each Candidate) bool { return !strings.HasPrefix(strings.ToLower(each.Label), typed) })
}

// values lists an attribute's choices, and then the names and the functions that an expression can start with.
func (w Workspace) values(ctx context.Context, c cursor, p place, files []outline) []Candidate {
	if p.attr == nil {
		return nil
	}
	names := w.scopeAt(p, files)
	names.walk(p, func(hclsyntax.Node) {})
	// hcl-lang does not look into a value of any type, so it is asked as if the word were the whole value.
	p.attr.Expr = &hclsyntax.LiteralValueExpr{Val: cty.DynamicVal, SrcRange: hcl.Range{Filename: p.path, Start: p.pos, End: p.pos}}
	known := decoder.PathContext{Schema: w.schemaAt(p, files)}
	choices := c.fromDecoder(ctx, p, known)
	if c.role == quoted {
		return c.withinQuotes(choices)
	}
	if p.attr.Name == "type" && len(p.blocks) == 1 && p.blocks[0].Type == "variable" {
		return choices
	}
	// It gives at most 100 candidates at a time, so the functions have a question of their own.
	known.Functions = functions()
	calls := slices.DeleteFunc(c.fromDecoder(ctx, p, known), func(each Candidate) bool { return each.Kind != Function })
	return slices.Concat(choices, c.members(names.name), calls)
}

func (c *cursor) withinQuotes(choices []Candidate) (texts []Candidate) {
	for _, choice := range choices {
		if text, isText := strings.CutPrefix(choice.Text, `"`); isText {
			choice.Text, choice.Snippet = strings.TrimSuffix(text, `"`)+c.missingQuote(), ""
			texts = append(texts, choice)
		}
	}
	return texts
}

func (c *cursor) missingQuote() string {
	if strings.HasPrefix(c.restOfLine(), `"`) {
		return ""
	}
	return `"`
}

func (c *cursor) fromDecoder(ctx context.Context, p place, known decoder.PathContext) (all []Candidate) {
	found, _ := p.decoder(known).CompletionAtPos(ctx, p.path, p.pos) // an error says that nothing can stand here
	rest := strings.TrimSpace(c.restOfLine())
	for _, each := range found.List {
		candidate := Candidate{
			Label: each.Label, Detail: withoutConstraint(each.Detail), Kind: kinds[each.Kind], Doc: each.Description.Value,
			Replaces: c.word, Text: each.TextEdit.NewText, Snippet: each.TextEdit.Snippet,
		}
		switch {
		case c.role == label:
			candidate.Text, candidate.Snippet = each.Label+c.missingQuote(), ""
		case candidate.Kind != Value && strings.IndexAny(rest, `="{(`) == 0: // only the name is being changed
			candidate.Text, candidate.Snippet = each.Label, ""
		}
		all = append(all, candidate)
	}
	return all
}

// withoutConstraint drops hcl-lang's name for the type of every attribute. The words from the manual have the true type.
func withoutConstraint(text string) string {
	for _, constraint := range []schema.Constraint{
		schema.OneOf{anything, schema.LiteralValue{Value: cty.StringVal("")}}, schema.OneOf{anything, schema.LiteralValue{Value: cty.True}}, anything,
	} {
		text = strings.Replace(text, ", "+constraint.FriendlyName(), "", 1)
	}
	return text
}

func (c *cursor) members(of *name) (all []Candidate) {
	members := of.all()
	for _, key := range hcleval.SortedKeys(members) {
		candidate := Candidate{Label: key, Kind: Reference, Replaces: c.word, Text: key}
		if n := members[key]; n != nil {
			candidate.Doc = n.doc
		}
		if !hclsyntax.ValidIdentifier(key) {
			if c.role != member {
				continue
			}
			candidate.Replaces.Start-- // an index takes the place of the dot
			candidate.Text = "[" + strconv.Quote(key) + "]"
		}
		all = append(all, candidate)
	}
	return all
}

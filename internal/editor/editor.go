// Package editor answers an editor's questions about a spec that is being typed. It gives
// HashiCorp's hcl-lang the language's own schema, so it names no attribute that has a table
// in package setting. Package lsp carries the questions and the answers.
//
//	workspace.go          which files form a spec, and what is wrong with it
//	schema.go, manual.go  the blocks, attributes and functions, and the words about them
//	cursor.go             mend half-typed text until it parses
//	names.go, scope.go    what an expression can read
//	complete.go, hover.go the answers
package editor

import (
	"context"

	"github.com/hashicorp/hcl-lang/decoder"
	"github.com/hashicorp/hcl-lang/lang"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// Span is a stretch of a file's text, in bytes. The text has no byte-order mark, and each of its lines ends in "\n".
type Span struct{ Start, End int }

func spanOf(r hcl.Range) Span { return Span{r.Start.Byte, r.End.Byte} }

// onePath is the whole world of a decoder.
type onePath struct{ known *decoder.PathContext }

func (onePath) Paths(context.Context) []lang.Path { return []lang.Path{{}} }

func (p onePath) PathContext(lang.Path) (*decoder.PathContext, error) { return p.known, nil }

// place is a position in a parsed file, with all that encloses it.
type place struct {
	path   string
	file   *hcl.File
	pos    hcl.Pos
	blocks []*hclsyntax.Block   // the outermost first
	attr   *hclsyntax.Attribute // nil outside an attribute's value
}

// placeIn reports false unless the file is in the native syntax.
func placeIn(path string, file *hcl.File, offset int) (place, bool) {
	if file == nil {
		return place{}, false
	}
	body, native := file.Body.(*hclsyntax.Body)
	if !native {
		return place{}, false
	}
	// The parser's range leaves out the blanks and comments at both ends.
	body.SrcRange.Start, body.SrcRange.End.Byte = hcl.InitialPos, len(file.Bytes)+1
	p := place{path: path, file: file, pos: hcl.Pos{Byte: offset}}
	for i := 0; i < len(body.Blocks); i++ {
		if b := body.Blocks[i]; b.Body != nil && b.Body.Range().ContainsOffset(offset) {
			p.blocks, body, i = append(p.blocks, b), b.Body, -1
		}
	}
	for _, attr := range body.Attributes {
		if attr.Expr.Range().ContainsOffset(offset) {
			p.attr = attr
		}
	}
	return p, true
}

// decoder is hcl-lang's view of the file.
func (p place) decoder(known decoder.PathContext) *decoder.PathDecoder {
	known.Files = map[string]*hcl.File{p.path: p.file}
	d, _ := decoder.NewDecoder(onePath{&known}).Path(lang.Path{}) // onePath never fails
	return d
}

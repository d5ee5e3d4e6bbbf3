package editor

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// role is what a word that is being typed will be.
type role int

const (
	nothing  role = iota // as in a comment
	itemName             // of an attribute or a block
	label
	operand // the start of an expression
	member  // after a dot
	quoted  // the start of a string
)

// cursor is what the text before a word says about it. The parser cannot tell, since it gives up on half-typed text.
type cursor struct {
	text    []byte
	word    Span
	role    role
	open    []opener // the outermost first
	inValue bool
}

// opener is a bracket or a quote that is not yet closed.
type opener struct {
	closer string
	isBody bool
}

func isNameRune(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) || r == '_' || r == '-'
}

func cursorAt(text []byte, offset int) cursor {
	c := cursor{text: text, word: Span{len(bytes.TrimRightFunc(text[:offset], isNameRune)), len(text) - len(bytes.TrimLeftFunc(text[offset:], isNameRune))}}
	for c.word.Start < offset && text[c.word.Start] == '-' { // a minus
		c.word.Start++
	}
	tokens, _ := hclsyntax.LexConfig(text[:c.word.Start], "", hcl.InitialPos)
	last := hclsyntax.TokenNewline
	for _, token := range tokens[:len(tokens)-1] { // the last is the end of the file
		switch isComment := token.Type == hclsyntax.TokenComment; {
		case isComment && bytes.HasSuffix(token.Bytes, []byte("\n")):
			token.Type = hclsyntax.TokenNewline
		case isComment && bytes.HasPrefix(token.Bytes, []byte("/*")):
			continue
		}
		c.pass(token)
		last = token.Type
	}
	c.role = c.roleAfter(last)
	return c
}

func (c *cursor) innermost() opener {
	if len(c.open) == 0 {
		return opener{isBody: true}
	}
	return c.open[len(c.open)-1]
}

func (c *cursor) pass(token hclsyntax.Token) {
	inBody := c.innermost().isBody
	switch token.Type {
	case hclsyntax.TokenOBrace:
		c.open = append(c.open, opener{closer: "}", isBody: !c.inValue})
	case hclsyntax.TokenTemplateInterp, hclsyntax.TokenTemplateControl:
		c.open = append(c.open, opener{closer: "}"})
	case hclsyntax.TokenOBrack:
		c.open = append(c.open, opener{closer: "]"})
	case hclsyntax.TokenOParen:
		c.open = append(c.open, opener{closer: ")"})
	case hclsyntax.TokenOQuote:
		c.open = append(c.open, opener{closer: `"`})
	case hclsyntax.TokenOHeredoc:
		c.open = append(c.open, opener{closer: "\n" + strings.TrimLeft(string(token.Bytes), "<-")})
	case hclsyntax.TokenCBrace, hclsyntax.TokenTemplateSeqEnd, hclsyntax.TokenCBrack, hclsyntax.TokenCParen, hclsyntax.TokenCQuote, hclsyntax.TokenCHeredoc:
		c.open, c.inValue = c.open[:max(0, len(c.open)-1)], c.inValue && !inBody
	case hclsyntax.TokenEqual:
		c.inValue = true
	case hclsyntax.TokenNewline:
		c.inValue = c.inValue && !inBody
	}
}

func (c *cursor) roleAfter(last hclsyntax.TokenType) role {
	within := c.innermost()
	switch {
	case last == hclsyntax.TokenOQuote && c.inValue:
		return quoted
	case last == hclsyntax.TokenOQuote:
		return label
	case last == hclsyntax.TokenComment, within.closer == `"`, strings.HasPrefix(within.closer, "\n"):
		return nothing
	case c.inValue && last == hclsyntax.TokenDot:
		return member
	case c.inValue:
		return operand
	case within.isBody && (last == hclsyntax.TokenNewline || last == hclsyntax.TokenOBrace):
		return itemName
	}
	return nothing
}

// restOfLine is what follows the word.
func (c *cursor) restOfLine() string {
	rest, _, _ := bytes.Cut(c.text[c.word.End:], []byte("\n"))
	return string(rest)
}

// mend parses the text with a stand-in for the word. It tries ever bolder repairs, and takes the first with the fewest errors.
func (c *cursor) mend(path string) (best *hcl.File) {
	head, line := string(c.text[:c.word.Start]), c.restOfLine()
	after := string(c.text[c.word.End+len(line):])
	var ofItem, ofBlocks string // what closes all that is open
	for _, o := range slices.Backward(c.open) {
		if o.isBody {
			ofBlocks += "\n}"
		} else {
			ofItem += o.closer
		}
	}
	switch c.role {
	case itemName:
		head += " "
	case label:
		ofItem += " {}"
	default:
		head += "x"
	}
	fewest := 0
	for _, tail := range []string{line + after, line + ofItem + after, ofItem + after, ofItem + "}" + after, ofItem + ofBlocks + "\n"} {
		file, diags := hcleval.ParseDraft(path, []byte(head+tail))
		if file != nil && (best == nil || len(diags) < fewest) {
			best, fewest = file, len(diags)
		}
		if len(diags) == 0 {
			break
		}
	}
	return best
}

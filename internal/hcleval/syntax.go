package hcleval

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/hashicorp/hcl/v2/hclwrite"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"
)

// Format returns a file in the canonical layout. Its name tells the two syntaxes apart.
func Format(name string, src []byte) ([]byte, error) {
	r := newReport()
	text, ok := r.decode(name, src)
	if !ok || r.parse(name, text) == nil {
		return nil, r.Err()
	}
	if isJSON(name) {
		return src, nil
	}
	return hclwrite.Format(text), nil
}

// decode turns a file as people save it into UTF-8 lines that each end in "\n".
func (r *Report) decode(name string, raw []byte) ([]byte, bool) {
	if len(raw) > maxFileBytes {
		r.Errorf(Nowhere, "File too large", "%s is larger than the limit of %d MiB.", name, maxFileBytes>>20)
		return nil, false
	}
	text := raw
	if order, ok := utf16Order(raw); ok {
		// The decoder replaces what it cannot read, and so never fails.
		text, _ = utf.UTF16(order, utf.UseBOM).NewDecoder().Bytes(raw)
	}
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimLeft(string(text), "\ufeff"))
	if line := firstLineNotText(lines); line > 0 {
		r.Errorf(Nowhere, "Unknown encoding", "%s line %d has a NUL or a byte that is not UTF-8. Save the file as UTF-8.", name, line)
		return nil, false
	}
	if lines != "" && !strings.HasSuffix(lines, "\n") {
		lines += "\n"
	}
	return []byte(lines), true
}

// utf16Order knows UTF-16 by its byte-order mark, or by the zero in its first character.
func utf16Order(raw []byte) (utf.Endianness, bool) {
	switch {
	case len(raw) < 2:
	case raw[0] == 0xff && raw[1] == 0xfe, raw[0] != 0 && raw[1] == 0:
		return utf.LittleEndian, true
	case raw[0] == 0xfe && raw[1] == 0xff, raw[0] == 0 && raw[1] != 0:
		return utf.BigEndian, true
	}
	return utf.LittleEndian, false
}

// composeAccents makes names that look equal be equal, as HCL does for strings.
func composeAccents(text []byte) []byte { return norm.NFC.Bytes(text) }

// parse returns a file's body, or nil if it has errors.
func (r *Report) parse(name string, text []byte) hcl.Body {
	r.files[name] = &hcl.File{Bytes: text}
	file, diags := ParseDraft(name, text)
	if diags.HasErrors() {
		if file != nil { // the parser refused it, not the screen
			diags = explainDecimalCommas(diags, text)
		}
		r.Add(diags...)
		return nil
	}
	r.files[name] = file
	return file.Body
}

var decimalComma = regexp.MustCompile(`^\d,\d`)

func explainDecimalCommas(diags hcl.Diagnostics, text []byte) hcl.Diagnostics {
	for i, d := range diags {
		if d.Subject == nil {
			continue
		}
		// The native parser points at the comma, and the JSON parser after it.
		for _, at := range []int{d.Subject.Start.Byte - 1, d.Subject.Start.Byte - 2} {
			if at >= 0 && at < len(text) && decimalComma.Match(text[at:]) {
				diags[i] = Diagnostic(*d.Subject, "Comma in a number",
					"Write a decimal point in place of a decimal comma (1.5), and thousands with no separator (1500).")
			}
		}
	}
	return diags
}

// screen finds what the parser would explain badly or not survive: characters
// from a word processor, and nesting that would exhaust the stack.
func screen(tokens hclsyntax.Tokens, _ hcl.Diagnostics) (diags hcl.Diagnostics) {
	if len(tokens) > maxTokens {
		return hcl.Diagnostics{Diagnostic(tokens[maxTokens].Range, "File too large", "A file may have at most %d names, values and symbols.", maxTokens)}
	}
	// A level is an open bracket. Each operator in it nests one deeper, until the item ends.
	type level struct {
		opener hclsyntax.TokenType
		base   int
	}
	levels, depth, lastLine := []level{{opener: hclsyntax.TokenOBrace}}, 0, 0
	for _, token := range tokens {
		top := levels[len(levels)-1]
		switch token.Type {
		case hclsyntax.TokenOBrack, hclsyntax.TokenTemplateControl:
			depth++ // indexes and directives chain, as operators do
			levels = append(levels, level{token.Type, depth})
		case hclsyntax.TokenOBrace, hclsyntax.TokenOParen, hclsyntax.TokenTemplateInterp:
			depth++
			levels = append(levels, level{token.Type, depth})
		case hclsyntax.TokenCBrack, hclsyntax.TokenCBrace, hclsyntax.TokenCParen, hclsyntax.TokenTemplateSeqEnd:
			if len(levels) > 1 {
				levels, depth = levels[:len(levels)-1], top.base
				if top.opener != hclsyntax.TokenOBrack && top.opener != hclsyntax.TokenTemplateControl {
					depth--
				}
			}
		case hclsyntax.TokenNumberLit:
			if hugeNumber.Match(token.Bytes) {
				return append(diags, Diagnostic(token.Range, "Number out of range", "A number may have at most 100 digits, and 3 in its exponent."))
			}
		case hclsyntax.TokenComma:
			depth = top.base
		case hclsyntax.TokenNewline, hclsyntax.TokenComment:
			if top.opener == hclsyntax.TokenOBrace && bytes.HasSuffix(token.Bytes, []byte("\n")) {
				depth = top.base
			}
		case hclsyntax.TokenInvalid, hclsyntax.TokenBadUTF8:
			if d := explainCharacter(token.Range, token.Bytes); d != nil && token.Range.Start.Line != lastLine {
				diags, lastLine = append(diags, d), token.Range.Start.Line
			}
		default:
			if strings.ContainsRune(operatorTokens, rune(token.Type)) {
				depth++
			}
		}
		if depth > maxNesting {
			return append(diags, tooDeep(token.Range))
		}
	}
	return diags
}

var hugeNumber = regexp.MustCompile(`\d{101}|[eE][+-]?\d{4}`)

const operatorTokens = string(hclsyntax.TokenPlus) + string(hclsyntax.TokenMinus) + string(hclsyntax.TokenStar) +
	string(hclsyntax.TokenSlash) + string(hclsyntax.TokenPercent) + string(hclsyntax.TokenBang) +
	string(hclsyntax.TokenQuestion) + string(hclsyntax.TokenAnd) + string(hclsyntax.TokenOr) +
	string(hclsyntax.TokenEqualOp) + string(hclsyntax.TokenNotEqual) + string(hclsyntax.TokenLessThan) +
	string(hclsyntax.TokenLessThanEq) + string(hclsyntax.TokenGreaterThan) + string(hclsyntax.TokenGreaterThanEq)

// screenJSON is screen for the JSON syntax.
func screenJSON(name string, text []byte) hcl.Diagnostics {
	depth, line, quoted := 0, 1, false
	for i := 0; i < len(text); i++ {
		pos := hcl.Pos{Line: line, Byte: i}
		at := hcl.Range{Filename: name, Start: pos, End: pos}
		switch c := text[i]; {
		case c == '\n':
			line++
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if depth++; depth > maxNesting {
				return hcl.Diagnostics{tooDeep(at)}
			}
		case c == ']' || c == '}':
			depth = max(0, depth-1)
		default:
			if d := explainCharacter(at, text[i:]); d != nil {
				return hcl.Diagnostics{d}
			}
		}
	}
	return nil
}

func tooDeep(at hcl.Range) *hcl.Diagnostic {
	return Diagnostic(at, "Nested too deeply", "Brackets, blocks and chained operators may nest at most %d deep.", maxNesting)
}

func explainCharacter(at hcl.Range, text []byte) *hcl.Diagnostic {
	switch c, _ := utf8.DecodeRune(text); {
	case strings.ContainsRune("“”„‘’«»", c):
		return Diagnostic(at, "Curly quotes", `This line has the curly quote %c. Use straight double quotes (").`, c)
	case c != ' ' && unicode.Is(unicode.Zs, c):
		return Diagnostic(at, "Non-breaking space", "This line has a non-breaking or other special space (%U). Use an ordinary space.", c)
	case c == '\x1b':
		return Diagnostic(at, "Terminal colour code", "This line has an escape character, as in text copied from a terminal. Remove the colour codes.")
	case unicode.Is(unicode.Cf, c):
		return Diagnostic(at, "Invisible character", "This line has the invisible character %U. Remove it.", c)
	}
	return nil
}

// native returns an expression in the native syntax tree, so that one evaluator
// serves both syntaxes. In JSON each string is a template.
func (r *Report) native(expr hcl.Expression) hclsyntax.Expression {
	if native, ok := expr.(hclsyntax.Expression); ok {
		return native
	}
	at := expr.Range()
	if items, diags := hcl.ExprList(expr); !diags.HasErrors() {
		tuple := &hclsyntax.TupleConsExpr{SrcRange: at, OpenRange: at}
		for _, item := range items {
			tuple.Exprs = append(tuple.Exprs, r.native(item))
		}
		return tuple
	}
	if pairs, diags := hcl.ExprMap(expr); !diags.HasErrors() {
		object := &hclsyntax.ObjectConsExpr{SrcRange: at, OpenRange: at}
		for _, pair := range pairs {
			object.Items = append(object.Items, hclsyntax.ObjectConsItem{KeyExpr: r.native(pair.Key), ValueExpr: r.native(pair.Value)})
		}
		return object
	}
	value, diags := expr.Value(nil)
	if IsString(value) {
		text := []byte(value.AsString())
		start := hcl.Pos{Line: at.Start.Line, Column: at.Start.Column + 1, Byte: at.Start.Byte + 1}
		if diags = screen(hclsyntax.LexTemplate(text, at.Filename, start)); diags == nil {
			var template hclsyntax.Expression
			if template, diags = hclsyntax.ParseTemplate(text, at.Filename, start); !diags.HasErrors() {
				return template
			}
		}
		value = Unknown
	}
	r.Add(diags...)
	return &hclsyntax.LiteralValueExpr{Val: value, SrcRange: at}
}

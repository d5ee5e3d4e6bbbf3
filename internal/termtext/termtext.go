// Package termtext keeps text from acting on a terminal. A spec, a program or a result
// file can hold characters that would move the cursor, recolour a verdict or retitle the window.
package termtext

import (
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Escape spells out control characters and bytes that are not UTF-8, as in \x1b. It keeps
// tabs and line ends. What JSON leaves raw gets JSON's spelling, so JSON keeps its value.
func Escape(s string) string {
	var out strings.Builder
	out.Grow(len(s))
	for s = strings.ReplaceAll(s, "\r\n", "\n"); s != ""; {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == '\n' || r == '\t':
			out.WriteByte(s[0])
		case r < ' ' || r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case r >= '\x7f' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)):
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

var layout = strings.NewReplacer("\n", `\n`, "\t", `\t`)

// Line is Escape for a name, which must not start a line or a column of its own.
func Line(s string) string { return layout.Replace(Escape(s)) }

// Writer escapes all that goes to Out. No character may be split between two writes.
type Writer struct{ Out io.Writer }

func (w Writer) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.Out, Escape(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}

package lsp

import (
	"net/url"
	"path/filepath"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/rdmactl/rdmactl/internal/editor"
	"github.com/rdmactl/rdmactl/internal/finding"
)

// document is a file that is open in the editor.
type document struct {
	uri     string // as the editor spells it
	path    string
	version int
	text    string
}

// pathOf reports false for what is neither a file nor a new buffer, such as an old revision.
func pathOf(uri string) (path string, ok bool) {
	u, err := url.Parse(uri)
	switch {
	case err != nil:
		return "", false
	case u.Scheme == "untitled":
		return url.PathEscape(uri), true
	}
	return filepath.Clean(u.Path), u.Scheme == "file" && filepath.IsAbs(u.Path)
}

func uriOf(path string) string { return (&url.URL{Scheme: "file", Path: path}).String() }

// realPath resolves the links that lead to a file's directory, as a module's source does.
func realPath(path string) string {
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && filepath.IsAbs(path) {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// lines turns positions in an editor into offsets in the text that a spec reads, and back.
type lines struct {
	each  []string // without their ends; there is at least one
	marks int      // byte-order marks that the editor counts before the first
}

const byteOrderMark = "\ufeff"

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func linesOf(text string) lines {
	bare := strings.TrimLeft(text, byteOrderMark)
	return lines{strings.Split(lineEnds.Replace(bare), "\n"), (len(text) - len(bare)) / len(byteOrderMark)}
}

// offset takes a position past the end of a line, or of the text, for that end.
func (l lines) offset(p position) (offset int) {
	row := min(max(p.Line, 0), len(l.each)-1)
	for _, line := range l.each[:row] {
		offset += len(line) + 1
	}
	units := l.at(row, 0).Character
	for i, r := range l.each[row] {
		if units >= p.Character && row >= p.Line {
			return offset + i
		}
		units += utf16.RuneLen(r)
	}
	return offset + len(l.each[row])
}

// at is the position after some bytes of a line.
func (l lines) at(row, bytes int) position {
	p := position{Line: row}
	if row == 0 {
		p.Character = l.marks
	}
	for _, r := range l.each[row][:bytes] {
		p.Character += utf16.RuneLen(r)
	}
	return p
}

func (l lines) end() position {
	last := len(l.each) - 1
	return l.at(last, len(l.each[last]))
}

func (l lines) position(offset int) position {
	for row, line := range l.each {
		if offset <= len(line) {
			return l.at(row, offset)
		}
		offset -= len(line) + 1
	}
	return l.end()
}

func (l lines) span(s editor.Span) textRange {
	return textRange{l.position(s.Start), l.position(s.End)}
}

// found places a finding, whose columns count an accent and its letter as one.
func (l lines) found(p finding.Position) position {
	if p.Line > len(l.each) {
		return l.end()
	}
	line, bytes := l.each[p.Line-1], 0
	for column := 1; column < p.Column && bytes < len(line); {
		next := bytes + norm.NFC.NextBoundaryInString(line[bytes:], true)
		column, bytes = column+utf8.RuneCountInString(norm.NFC.String(line[bytes:next])), next
	}
	return l.at(p.Line-1, bytes)
}

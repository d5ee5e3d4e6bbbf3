package hcleval

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty/function"

	"github.com/rdmactl/rdmactl/internal/finding"
)

// Help is what an editor says about an attribute.
type Help struct {
	Type    string
	Doc     string   // in Markdown
	Choices []string // the names that its value may have
}

// Generator is the schema of a dynamic block that makes blocks of this kind.
func Generator(s *Schema) *Schema { return s.generator() }

// Functions are those that expressions can call, by name.
func Functions() map[string]function.Function { return New().constants.Functions }

// Findings lists the errors, and then the warnings.
func (r *Report) Findings() (all []finding.Finding) {
	for _, d := range r.Errors {
		all = append(all, r.finding(finding.Error, d))
	}
	for _, d := range r.doubts {
		all = append(all, r.finding(finding.Warning, d))
	}
	return all
}

func (r *Report) finding(severity finding.Severity, d *hcl.Diagnostic) finding.Finding {
	f := finding.Finding{Severity: severity, Summary: d.Summary, Detail: d.Detail}
	if at := d.Subject; at != nil && r.files[at.Filename] != nil {
		text := r.files[at.Filename].Bytes
		f.Range = &finding.Range{File: at.Filename, Start: positionIn(text, at.Start.Byte), End: positionIn(text, at.End.Byte)}
	}
	return f
}

// positionIn counts afresh, since HCL's two syntaxes count columns in different ways.
func positionIn(text []byte, offset int) finding.Position {
	before := text[:min(offset, len(text))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return finding.Position{Line: bytes.Count(before, []byte("\n")) + 1, Column: utf8.RuneCount(line) + 1}
}

// readSource reads a file of a spec, or what an editor has in its place.
func (r *Report) readSource(path string) ([]byte, error) {
	if text, open := r.Unsaved[filepath.Clean(path)]; open {
		return text, nil
	}
	return readBounded(path)
}

// statSource also finds a file that an editor has never saved.
func (r *Report) statSource(path string) (fs.FileInfo, error) {
	info, err := os.Stat(path)
	if _, open := r.Unsaved[filepath.Clean(path)]; open && err != nil {
		return neverSaved{}, nil
	}
	return info, err
}

// neverSaved answers the one question that finding files asks.
type neverSaved struct{ fs.FileInfo }

func (neverSaved) IsDir() bool { return false }

// ReadText gives a file as UTF-8 lines that each end in "\n". It is empty if the file cannot be a spec.
func ReadText(path string, unsaved map[string][]byte) []byte {
	r := newReport()
	r.Unsaved = unsaved
	raw, _ := r.readSource(path) // a check of the spec says why
	text, _ := r.decode(path, raw)
	return text
}

// ParseDraft parses as much of some text as it can. The file is nil if
// the text is not safe to parse.
func ParseDraft(name string, text []byte) (file *hcl.File, diags hcl.Diagnostics) {
	if isJSON(name) {
		if diags = screenJSON(name, text); diags == nil {
			file, diags = hcljson.Parse(text, name)
		}
	} else if diags = screen(hclsyntax.LexConfig(text, name, hcl.InitialPos)); diags == nil {
		file, diags = hclsyntax.ParseConfig(text, name, hcl.InitialPos)
	}
	return file, diags
}

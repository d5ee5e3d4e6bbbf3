package hcleval

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"

	"github.com/rdmactl/rdmactl/internal/finding"
)

const (
	maxErrors    = 100
	maxLineShown = 400
)

// Report collects what is wrong with a spec, so that one pass finds it all.
type Report struct {
	files    map[string]*hcl.File
	Errors   hcl.Diagnostics
	Warnings []string
	doubts   hcl.Diagnostics // the warnings, with their places
	seen     map[mistake]bool

	// Failures counts repeated and muted errors too. Checks that relate several
	// values stand back if it rose while those were read.
	Failures int
	Muted    bool   // while reading what will not run
	InCase   string // the matrix case being read, if any
	inModule string // likewise for the use of a module
	Stopped  bool   // a limit was passed, so nothing more is evaluated

	// Unsaved has an editor's text of some files, by their clean paths. It is read in their place.
	Unsaved map[string][]byte
}

// mistake identifies one, which is reported once however many cases repeat it.
type mistake struct {
	At   hcl.Range
	what string
}

func newReport() *Report {
	return &Report{files: map[string]*hcl.File{}, seen: map[mistake]bool{}}
}

// Nowhere is the place of a mistake that is not in a file.
var Nowhere hcl.Range

// Diagnostic makes an error about a place, which may be Nowhere.
func Diagnostic(at hcl.Range, summary, format string, args ...any) *hcl.Diagnostic {
	d := &hcl.Diagnostic{Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...)}
	if at != Nowhere {
		d.Subject = &at
	}
	return d
}

// Errorf reports a mistake, and lets the evaluation go on.
func (r *Report) Errorf(at hcl.Range, summary, format string, args ...any) {
	r.Add(Diagnostic(at, summary, format, args...))
}

// Stopf reports a limit that was passed, and ends the evaluation.
func (r *Report) Stopf(at hcl.Range, summary, format string, args ...any) {
	r.Failures++
	if !r.Stopped {
		r.Errors = append(r.Errors, Diagnostic(at, summary, format, args...))
	}
	r.Stopped = true
}

// Add reports mistakes, each once however many cases repeat it.
func (r *Report) Add(diags ...*hcl.Diagnostic) {
	for _, d := range diags {
		r.Failures++
		key := mistake{what: d.Detail}
		if d.Subject != nil {
			key = mistake{*d.Subject, d.Summary}
		}
		if !r.isNew(key) {
			continue
		}
		if r.inModule != "" {
			d.Detail += fmt.Sprintf(" (In module %s.)", r.inModule)
		}
		if r.InCase != "" {
			d.Detail += fmt.Sprintf(" (In case %s.)", r.InCase)
		}
		r.Errors = append(r.Errors, d)
		r.Stopped = len(r.Errors) == maxErrors
	}
}

// Warnf reports what is odd but can run.
func (r *Report) Warnf(at hcl.Range, format string, args ...any) {
	if r.isNew(mistake{at, format}) {
		r.Warnings = append(r.Warnings, Place(at)+": "+fmt.Sprintf(format, args...))
		r.doubts = append(r.doubts, Diagnostic(at, fmt.Sprintf(format, args...), ""))
	}
}

func (r *Report) isNew(f mistake) bool {
	if r.Muted || r.Stopped || r.seen[f] {
		return false
	}
	r.seen[f] = true
	return true
}

// Err renders the errors in the order of their places, or returns nil if there are none.
func (r *Report) Err() error {
	if len(r.Errors) == 0 {
		return nil
	}
	slices.SortStableFunc(r.Errors, func(a, b *hcl.Diagnostic) int {
		return compareRanges(*cmp.Or(a.Subject, &Nowhere), *cmp.Or(b.Subject, &Nowhere))
	})
	var rendered, text strings.Builder
	if err := hcl.NewDiagnosticTextWriter(&rendered, r.files, 0, false).WriteDiagnostics(r.Errors); err != nil {
		return err
	}
	for line := range strings.SplitSeq(rendered.String(), "\n") {
		text.WriteString(Shorten(line, maxLineShown) + "\n")
	}
	message := strings.TrimSpace(text.String())
	if len(r.Errors) == maxErrors {
		message += fmt.Sprintf("\n\nThe check stopped after %d errors.", maxErrors)
	}
	return &finding.Refusal{Text: message, Findings: r.Findings()}
}

func compareRanges(a, b hcl.Range) int {
	return cmp.Or(cmp.Compare(a.Filename, b.Filename), cmp.Compare(a.Start.Byte, b.Start.Byte))
}

// Place spells a range as FILE:LINE.
func Place(at hcl.Range) string { return fmt.Sprintf("%s:%d", at.Filename, at.Start.Line) }

// Shorten cuts text that is longer than limit bytes.
func Shorten(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return strings.ToValidUTF8(s[:limit], "") + "..."
}

// Suggest returns a sentence, with a space before it, that names the nearest
// choice, or else lists the choices if they are few.
func Suggest[S ~string](name string, choices []S) string {
	name = strings.ToLower(Shorten(name, 100))
	nearest, least := -1, max(2, len(name)/3)+1
	for i, choice := range choices {
		if d := levenshtein.Distance(name, strings.ToLower(Shorten(string(choice), 100)), nil); d < least {
			nearest, least = i, d
		}
	}
	if nearest < 0 && len(name) >= 3 {
		nearest = slices.IndexFunc(choices, func(c S) bool { return strings.HasPrefix(string(c), name) })
	}
	switch {
	case nearest >= 0:
		return fmt.Sprintf(" Did you mean %q?", choices[nearest])
	case len(choices) == 0 || len(choices) > 20:
		return ""
	}
	return " The choices are " + QuoteAll(choices) + "."
}

// QuoteAll lists names for a message.
func QuoteAll[S ~string](names []S) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(string(name))
	}
	return strings.Join(quoted, ", ")
}

// source returns the text of a range.
func (r *Report) source(at hcl.Range) string {
	if file := r.files[at.Filename]; file != nil {
		return string(at.SliceBytes(file.Bytes))
	}
	return ""
}

// Package finding holds what is wrong with a spec as data, for editors and for -json.
package finding

import "slices"

// Severity says whether a finding keeps a spec from running.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one mistake, or one doubt.
type Finding struct {
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
	Detail   string   `json:"detail,omitempty"`
	// Range is nil for a finding that has no place in a file.
	Range *Range `json:"range,omitempty"`
}

// Range is a stretch of a file. End is the position after it.
type Range struct {
	File  string   `json:"file"`
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Position counts from 1. Columns count the characters of Unicode's composed form, NFC.
type Position struct {
	Line   int `json:"line"`
	Column int `json:"column"`
}

// Refusal is the error for a spec that has mistakes.
type Refusal struct {
	Text     string    // the errors, rendered for people
	Findings []Finding // the errors, and then the warnings
}

func (r *Refusal) Error() string { return r.Text }

// In lists the findings behind an error. Any other error is a finding with no place.
func In(err error) (all []Finding) {
	switch e := err.(type) { //nolint:errorlint // errors.As would stop at the first of several refusals
	case nil:
		return nil
	case *Refusal:
		return e.Findings
	case interface{ Unwrap() []error }:
		for _, part := range e.Unwrap() {
			all = append(all, In(part)...)
		}
		return all
	case interface{ Unwrap() error }:
		// Without a place, only the wrapper's words say what the error is about.
		if all = In(e.Unwrap()); slices.ContainsFunc(all, func(f Finding) bool { return f.Range != nil }) {
			return all
		}
	}
	return []Finding{{Severity: Error, Summary: err.Error()}}
}

package lsp

import (
	"context"
	"fmt"
	"log"
	"maps"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rdmactl/rdmactl/internal/editor"
	"github.com/rdmactl/rdmactl/internal/finding"
)

// pause is how long typing must stop before a check starts.
const pause = 150 * time.Millisecond

type checkFunc func(editor.Workspace, editor.Spec) []finding.Finding

// round asks for a check of every open spec, since one may use the files of another as a module.
type round struct {
	session
	first string // the URI that changed
}

// byURI has diagnostics for some files.
type byURI map[string][]diagnostic

// checker checks one spec at a time, and drops what a later edit has outdated.
type checker struct {
	check   checkFunc
	log     *log.Logger
	pending chan round // holds only the latest

	found map[string]byURI // by the key of a spec
	shown byURI
}

func newChecker(check checkFunc, logger *log.Logger) *checker {
	return &checker{check: check, log: logger, pending: make(chan round, 1), found: map[string]byURI{}, shown: byURI{}}
}

// request never waits. Only one goroutine may call it.
func (c *checker) request(r round) {
	select {
	case <-c.pending:
	default:
	}
	c.pending <- r
}

func (c *checker) outdated() bool { return len(c.pending) > 0 }

func (c *checker) run(ctx context.Context, conn *jsonrpc2.Conn) {
	var latest round
	var quiet <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case latest = <-c.pending:
			quiet = time.After(pause)
		case <-quiet:
			c.checkAll(latest, func(p publishDiagnosticsParams) {
				_ = conn.Notify(ctx, "textDocument/publishDiagnostics", p) // it fails only once the editor has gone
			})
		}
	}
}

func (c *checker) checkAll(r round, send func(publishDiagnosticsParams)) {
	w, checked := r.workspace(), map[string]bool{}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(r.open)), func(uri string) bool { return uri == r.first })
	for _, uri := range append([]string{r.first}, others...) {
		d, open := r.open[uri]
		if !open {
			continue
		}
		spec, isSpec := w.SpecOf(d.path)
		if !isSpec || checked[spec.Key()] {
			continue
		}
		found := r.place(w, c.checkSafely(w, spec), d)
		if c.outdated() {
			return
		}
		checked[spec.Key()], c.found[spec.Key()] = true, found
		if uri == r.first && len(others) > 0 { // the typist need not wait for the other specs
			c.publish(r, send)
		}
	}
	maps.DeleteFunc(c.found, func(key string, _ byURI) bool { return !checked[key] })
	c.publish(r, send)
}

func (c *checker) checkSafely(w editor.Workspace, spec editor.Spec) (found []finding.Finding) {
	defer func() {
		if p := recover(); p != nil {
			c.log.Printf("%v\n%s", p, debug.Stack())
			found = []finding.Finding{{Severity: finding.Error, Summary: "rdmactl failed to check this spec", Detail: fmt.Sprint(p)}}
		}
	}()
	return c.check(w, spec)
}

// publish sends what has changed, and in any case what there is for the file that was edited.
func (c *checker) publish(r round, send func(publishDiagnosticsParams)) {
	all := byURI{}
	for uri := range c.shown {
		all[uri] = nil
	}
	if _, open := r.open[r.first]; open {
		all[r.first] = nil
	}
	for _, key := range slices.Sorted(maps.Keys(c.found)) {
		for uri, found := range c.found[key] {
			for _, d := range found {
				if !slices.Contains(all[uri], d) {
					all[uri] = append(all[uri], d)
				}
			}
		}
	}
	for _, uri := range slices.Sorted(maps.Keys(all)) {
		if uri != r.first && slices.Equal(all[uri], c.shown[uri]) {
			continue
		}
		p := publishDiagnosticsParams{URI: uri, Diagnostics: append([]diagnostic{}, all[uri]...)}
		if d, open := r.open[uri]; open {
			p.Version = &d.version
		}
		send(p)
	}
	maps.DeleteFunc(all, func(_ string, found []diagnostic) bool { return len(found) == 0 })
	c.shown = all
}

// place sorts findings by their files. One that has no place goes at the top of a document.
func (s session) place(w editor.Workspace, findings []finding.Finding, top document) byURI {
	placed := byURI{}
	for _, f := range findings {
		uri, d := top.uri, diagnostic{Severity: severityOf(w, f), Source: "rdmactl", Message: strings.TrimSuffix(f.Summary+": "+f.Detail, ": ")}
		if f.Range != nil {
			if file, found := s.documentAt(w, f.Range.File); found {
				text := linesOf(file.text)
				uri, d.Range = file.uri, textRange{text.found(f.Range.Start), text.found(f.Range.End)}
			}
		}
		placed[uri] = append(placed[uri], d)
	}
	return placed
}

// documentAt reads a file that is not open. It reports false for text that came from a flag.
func (s session) documentAt(w editor.Workspace, path string) (document, bool) {
	for _, d := range s.open {
		if d.path == path || realPath(d.path) == path {
			return d, true
		}
	}
	absolute, err := filepath.Abs(path)
	text := w.Text(path)
	return document{uri: uriOf(absolute), text: string(text)}, err == nil && len(text) > 0
}

func severityOf(w editor.Workspace, f finding.Finding) int {
	switch {
	case w.ForCommandLine(f):
		return severityInformation
	case f.Severity == finding.Warning:
		return severityWarning
	}
	return severityError
}

package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rdmactl/rdmactl/internal/editor"
	"github.com/rdmactl/rdmactl/internal/finding"
)

const hosts = "host \"a\" {}\nhost \"b\" {}\n"

func scenario(line string) string {
	return "scenario \"s\" {\n  traffic \"t\" {\n    from     = host.a\n    to       = host.b\n    messages = 1\n" + line + "\n  }\n}\n"
}

// client is an editor on a directory whose name needs escapes in a URI.
type client struct {
	*testing.T
	ctx       context.Context
	dir       string
	conn      *jsonrpc2.Conn
	published chan publishDiagnosticsParams
	ended     chan error
	version   int
}

type object = map[string]any

func connect(t *testing.T, check checkFunc) *client {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	c := &client{T: t, ctx: ctx, dir: filepath.Join(t.TempDir(), "my specs #1 é%"), published: make(chan publishDiagnosticsParams, 100), ended: make(chan error, 1)}
	ours, theirs := net.Pipe()
	go func() { c.ended <- serve(ctx, Options{In: theirs, Out: theirs, Log: io.Discard}, check) }()
	listen := func(_ context.Context, _ *jsonrpc2.Conn, req *jsonrpc2.Request) (any, error) {
		return withParams(req, func(p publishDiagnosticsParams) any { c.published <- p; return nil })
	}
	c.conn = jsonrpc2.NewConn(ctx, jsonrpc2.NewBufferedStream(ours, jsonrpc2.VSCodeObjectCodec{}), jsonrpc2.HandlerWithError(listen))
	return c
}

func start(t *testing.T, check checkFunc) *client {
	c := connect(t, check)
	c.must(c.conn.Call(c.ctx, "initialize", object{}, nil))
	return c
}

func (c *client) must(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *client) uri(name string) string { return uriOf(filepath.Join(c.dir, name)) }

func (c *client) save(name, text string) {
	path := filepath.Join(c.dir, name)
	c.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)))
}

func (c *client) tell(what, uri, text string) {
	c.version++
	c.must(c.conn.Notify(c.ctx, "textDocument/"+what, object{
		"textDocument": object{"uri": uri, "version": c.version, "text": text}, "contentChanges": []object{{"text": text}},
	}))
}

func (c *client) ask(what, name string, at position, answer any) {
	c.must(c.conn.Call(c.ctx, "textDocument/"+what, object{"textDocument": object{"uri": c.uri(name)}, "position": at}, answer))
}

// diagnostics waits for the next that are published for a URI.
func (c *client) diagnostics(uri string) publishDiagnosticsParams {
	c.Helper()
	for {
		select {
		case p := <-c.published:
			if p.URI == uri {
				return p
			}
		case <-c.ctx.Done():
			c.Fatalf("no diagnostics came for %s", uri)
		}
	}
}

func (c *client) expect(uri string, severity int, words string) diagnostic {
	c.Helper()
	got := c.diagnostics(uri).Diagnostics
	if len(got) != 1 || got[0].Severity != severity || !strings.Contains(got[0].Message, words) {
		c.Fatalf("got %+v, want one of severity %d with %q", got, severity, words)
	}
	return got[0]
}

func (c *client) expectNone(uri string) {
	c.Helper()
	if got := c.diagnostics(uri).Diagnostics; got == nil || len(got) > 0 {
		c.Fatalf("got %#v, want an empty list", got)
	}
}

func TestPositionsAsPeopleSaveFiles(t *testing.T) {
	const before = "locals { a = [\"😀e\u0301\t\", local."
	for name, form := range map[string]struct {
		head, end string
		line      int
	}{"plain": {"", "\n", 0}, "BOM": {"\ufeff", "\n", 0}, "CRLF": {"\ufeff#\r\n\r\n", "\r\n", 2}, "CR": {"#\r", "\r", 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := start(t, editor.Workspace.Check)
			c.tell("didOpen", c.uri("new.hcl"), form.head+before+"dep, local.depth] }"+form.end+"locals { depth = 1 }")
			column := len(utf16.Encode([]rune(before)))
			if form.line == 0 {
				column += len([]rune(form.head))
			}
			span := func(from, to int) textRange {
				return textRange{position{form.line, column + from}, position{form.line, column + to}}
			}
			if got := c.expect(c.uri("new.hcl"), severityError, `"depth"`).Range; got != span(-1, 3) {
				t.Errorf("the diagnostic is at %v, want %v", got, span(-1, 3))
			}
			var list completionList
			c.ask("completion", "new.hcl", span(0, 2).End, &list)
			if want := (textEdit{span(0, 3), "depth"}); len(list.Items) != 1 || list.Items[0].TextEdit != want {
				t.Errorf("got %+v, want %v", list.Items, want)
			}
			var h hover
			if c.ask("hover", "new.hcl", span(0, 12).End, &h); h.Range != span(10, 16) || !strings.Contains(h.Contents.Value, "depth = 1") {
				t.Errorf("got %+v", h)
			}
			c.ask("completion", "new.hcl", position{99, 99}, &list)
			c.ask("hover", "new.hcl", position{-1, -1}, &h)
		})
	}
}

func TestAnEditShowsInOtherFiles(t *testing.T) {
	t.Parallel()
	c := start(t, editor.Workspace.Check)
	c.save("hosts.hcl", hosts)
	c.save("main.hcl", scenario(""))
	c.tell("didOpen", c.uri("hosts.hcl"), `host "a" {}`)
	if d := c.expect(c.uri("main.hcl"), severityError, `"b"`); d.Range.Start.Line != 3 {
		t.Errorf("got %+v", d)
	}
	c.tell("didClose", c.uri("hosts.hcl"), "")
	c.expectNone(c.uri("main.hcl"))
}

func TestUnsavedModuleBehindALink(t *testing.T) {
	t.Parallel()
	c := start(t, editor.Workspace.Check)
	c.save("real/m.hcl", `variable "n" { default = 1 }`)
	c.must(os.Symlink("real", filepath.Join(c.dir, "link")))
	c.tell("didOpen", c.uri("main.hcl"), "module \"m\" {\n  source = \"./link\"\n  n = 2\n}")
	c.expectNone(c.uri("main.hcl"))
	c.tell("didOpen", c.uri("link/m.hcl"), `variable "renamed" { default = 1 }`)
	c.expect(c.uri("main.hcl"), severityError, `no variable "n"`)
}

func TestSeverities(t *testing.T) {
	t.Parallel()
	c := start(t, editor.Workspace.Check)
	main, values := c.uri("main.hcl"), c.uri("x.auto.vars.hcl")
	c.tell("didOpen", main, hosts+scenario("")+"lab \"sim\" \"x\" {}\nlab \"sim\" \"y\" {}")
	c.expect(main, severityInformation, "-lab")
	c.tell("didChange", main, hosts+"scenario \"s\" {\nprogram \"p\" {\nhost = host.a\ncommand = [\"true\"]\n}\n}")
	c.expect(main, severityInformation, "runs no programs")
	c.tell("didChange", main, hosts+scenario("depth = var.n")+`variable "n" {}`)
	c.expect(main, severityInformation, "-var n=")
	c.tell("didOpen", values, "n = 1\nspare = 2")
	c.expect(values, severityWarning, `no variable "spare"`)
	c.tell("didOpen", "untitled:Untitled-1", `host "a" { rails = [] }`)
	c.expect("untitled:Untitled-1", severityError, "rails")
	c.tell("didOpen", c.uri("nomad/job.hcl"), `job "j" {}`)
	c.expectNone(c.uri("nomad/job.hcl"))
}

func TestSlowCheckDelaysNothing(t *testing.T) {
	t.Parallel()
	entered, release := make(chan bool, 10), make(chan bool)
	defer close(release)
	c := start(t, func(w editor.Workspace, s editor.Spec) []finding.Finding {
		entered <- true
		<-release
		return w.Check(s)
	})
	uri := c.uri("main.hcl")
	c.tell("didOpen", uri, hosts+scenario("depth = 0"))
	<-entered
	for range 50 {
		c.tell("didChange", uri, hosts+scenario("pattern = \"rp\""))
	}
	var list completionList
	if c.ask("completion", "main.hcl", position{7, 13}, &list); len(list.Items) != 1 || list.Items[0].Label != "rpc" {
		t.Errorf("got %+v", list)
	}
	release <- true
	<-entered
	release <- true
	if p := c.diagnostics(uri); *p.Version != c.version || !strings.Contains(p.Diagnostics[0].Message, "pattern") {
		t.Errorf("the first diagnostics are outdated: %+v", p)
	}

	c.tell("didSave", uri, "")
	<-entered
	c.must(errors.Join(c.conn.Call(c.ctx, "shutdown", nil, nil), c.conn.Notify(c.ctx, "exit", nil), <-c.ended))
}

func TestPanicInACheckIsADiagnostic(t *testing.T) {
	t.Parallel()
	c := start(t, func(editor.Workspace, editor.Spec) []finding.Finding { panic("a bug") })
	c.tell("didOpen", c.uri("main.hcl"), hosts)
	c.expect(c.uri("main.hcl"), severityError, "a bug")
}

func TestFormatting(t *testing.T) {
	c := start(t, editor.Workspace.Check)
	for text, want := range map[string][]textEdit{
		"host \"a\" {\r\ncount=1\r\n}":         {{textRange{End: position{2, 1}}, "host \"a\" {\n  count = 1\n}\n"}},
		"host \"a\" {\r\n  count = 1\r\n}\r\n": nil,
		"host \"a\" {\ncount=":                 nil,
		"job \"j\" {\ncount=1\n}":              nil,
	} {
		var got []textEdit
		c.tell("didOpen", c.uri("main.hcl"), text)
		if c.ask("formatting", "main.hcl", position{}, &got); !slices.Equal(got, want) {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestSnippetsOnlyIfTheEditorHasThem(t *testing.T) {
	for capable, want := range map[string]string{"false": "scenario", "true": "scenario \"${1:name}\" {\n  ${2}\n}"} {
		c := connect(t, editor.Workspace.Check)
		c.must(c.conn.Call(c.ctx, "initialize", json.RawMessage(`{"capabilities": {"textDocument": {"completion": {"completionItem": {"snippetSupport": `+capable+`}}}}}`), nil))
		c.tell("didOpen", c.uri("main.hcl"), "sc")
		var list completionList
		if c.ask("completion", "main.hcl", position{0, 2}, &list); len(list.Items) != 1 || list.Items[0].TextEdit.NewText != want {
			t.Errorf("got %+v, want %q", list.Items, want)
		}
	}
}

func TestLifeCycle(t *testing.T) {
	c := connect(t, editor.Workspace.Check)
	for _, step := range []struct {
		method string
		params any
		code   int64
	}{
		{"textDocument/hover", nil, codeServerNotInitialized}, {"initialize", nil, 0}, {"textDocument/rename", nil, jsonrpc2.CodeMethodNotFound},
		{"textDocument/hover", []int{1}, jsonrpc2.CodeInvalidParams}, {"textDocument/hover", nil, 0},
		{"shutdown", nil, 0}, {"textDocument/hover", nil, jsonrpc2.CodeInvalidRequest},
	} {
		refusal := &jsonrpc2.Error{}
		if err := c.conn.Call(c.ctx, step.method, step.params, nil); err != nil && !errors.As(err, &refusal) || refusal.Code != step.code {
			t.Errorf("%s: got %v, want code %d", step.method, err, step.code)
		}
	}
	c.must(errors.Join(c.conn.Close(), <-c.ended))

	c = start(t, editor.Workspace.Check)
	c.must(c.conn.Notify(c.ctx, "exit", nil))
	if err := <-c.ended; !errors.Is(err, ErrNoShutdown) {
		t.Errorf("exit with no shutdown gave %v", err)
	}
}

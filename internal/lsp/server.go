// Package lsp serves an editor with the Language Server Protocol. Package editor has the answers.
//
// server.go takes each message in turn, and diagnostics.go checks specs beside it, so that a
// slow check delays no answer. document.go turns URIs into paths, and positions into offsets.
package lsp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"maps"
	"sync/atomic"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/rdmactl/rdmactl/internal/editor"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/version"
)

// Options are the server's streams, and the flags that each spec is checked with.
type Options struct {
	In       io.Reader
	Out, Log io.Writer
	Lab      string
	Vars     []hcleval.Var
}

// ErrNoShutdown says that the editor left without the request that should come first.
var ErrNoShutdown = errors.New("the editor left without asking the server to shut down")

// Serve answers until the editor says to exit, its input ends, or ctx does.
func Serve(ctx context.Context, o Options) error { return serve(ctx, o, editor.Workspace.Check) }

func serve(ctx context.Context, o Options, check checkFunc) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	logger := log.New(o.Log, "rdmactl lsp: ", 0)
	s := &server{session: session{lab: o.Lab, vars: o.Vars, open: map[string]document{}}, checker: newChecker(check, logger)}
	stream := jsonrpc2.NewBufferedStream(streams{o.In, o.Out}, jsonrpc2.VSCodeObjectCodec{})
	conn := jsonrpc2.NewConn(ctx, stream, jsonrpc2.HandlerWithError(s.handle).SuppressErrClosed(), jsonrpc2.SetLogger(logger))
	go s.checker.run(ctx, conn)
	select {
	case <-conn.DisconnectNotify():
	case <-ctx.Done():
	}
	if ctx.Err() == nil && !s.shutDown.Load() {
		return ErrNoShutdown
	}
	return ctx.Err()
}

// streams leaves both open, since they are the caller's.
type streams struct {
	io.Reader
	io.Writer
}

func (streams) Close() error { return nil }

// session is what the editor has open.
type session struct {
	lab  string
	vars []hcleval.Var
	open map[string]document // by URI
}

func (s session) workspace() editor.Workspace {
	w := editor.Workspace{Unsaved: map[string][]byte{}, Lab: s.lab, Vars: s.vars}
	for _, d := range s.open {
		w.Unsaved[realPath(d.path)] = []byte(d.text)
	}
	for _, d := range s.open {
		w.Unsaved[d.path] = []byte(d.text)
	}
	return w
}

type server struct {
	session
	checker               *checker
	initialized, snippets bool
	shutDown              atomic.Bool
}

func (s *server) handle(ctx context.Context, conn *jsonrpc2.Conn, req *jsonrpc2.Request) (result any, err error) {
	defer func() { // one bad answer must not cost the editor its server
		if p := recover(); p != nil {
			result, err = nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInternalError, Message: fmt.Sprintf("%s failed: %v", req.Method, p)}
		}
	}()
	switch {
	case req.Method == "exit":
		return nil, conn.Close()
	case req.Method == "initialize":
		return withParams(req, s.initialize)
	case !s.initialized:
		return nil, &jsonrpc2.Error{Code: codeServerNotInitialized, Message: "the first request must be initialize"}
	case s.shutDown.Load():
		return nil, refusal(req, jsonrpc2.CodeInvalidRequest, "the server has shut down")
	}
	switch req.Method {
	case "shutdown":
		s.shutDown.Store(true)
		return nil, nil
	case "textDocument/didOpen", "textDocument/didChange", "textDocument/didSave", "textDocument/didClose":
		return withParams(req, func(p documentParams) any { s.update(req.Method, p); return nil })
	case "workspace/didChangeWatchedFiles":
		s.recheck("")
		return nil, nil
	case "textDocument/completion":
		return withParams(req, func(p documentParams) completionList { return s.complete(ctx, p) })
	case "textDocument/hover":
		return withParams(req, func(p documentParams) *hover { return s.hover(ctx, p) })
	case "textDocument/formatting":
		return withParams(req, s.format)
	}
	return nil, refusal(req, jsonrpc2.CodeMethodNotFound, "rdmactl does not serve "+req.Method)
}

// refusal is nil for a notification, which a server may pass over.
func refusal(req *jsonrpc2.Request, code int64, message string) error {
	if req.Notif {
		return nil
	}
	return &jsonrpc2.Error{Code: code, Message: message}
}

func withParams[Params, Result any](req *jsonrpc2.Request, answer func(Params) Result) (any, error) {
	var params Params
	if req.Params != nil {
		if err := json.Unmarshal(*req.Params, &params); err != nil {
			return nil, &jsonrpc2.Error{Code: jsonrpc2.CodeInvalidParams, Message: err.Error()}
		}
	}
	return answer(params), nil
}

func (s *server) initialize(p initializeParams) initializeResult {
	s.initialized, s.snippets = true, p.Capabilities.TextDocument.Completion.CompletionItem.SnippetSupport
	return initializeResult{
		ServerInfo: serverInfo{"rdmactl", version.Module()},
		Capabilities: serverCapabilities{
			TextDocumentSync:   syncOptions{OpenClose: true, Change: syncFull, Save: true},
			CompletionProvider: completionOptions{TriggerCharacters: []string{".", `"`}},
			HoverProvider:      true, DocumentFormattingProvider: true,
		},
	}
}

func (s *server) update(method string, p documentParams) {
	uri := p.TextDocument.URI
	path, ok := pathOf(uri)
	if !ok {
		return
	}
	switch method {
	case "textDocument/didOpen":
		s.open[uri] = document{uri, path, p.TextDocument.Version, p.TextDocument.Text}
	case "textDocument/didChange":
		for _, change := range p.ContentChanges {
			s.open[uri] = document{uri, path, p.TextDocument.Version, change.Text}
		}
	case "textDocument/didClose":
		delete(s.open, uri)
	}
	s.recheck(uri)
}

// recheck hands the checker a copy, since the editor goes on typing.
func (s *server) recheck(first string) {
	now := s.session
	now.open = maps.Clone(s.open)
	s.checker.request(round{now, first})
}

var itemKinds = map[editor.Kind]int{
	editor.Value: kindEnumMember, editor.Attribute: kindProperty, editor.Block: kindClass, editor.Reference: kindVariable, editor.Function: kindFunction,
}

func (s *server) complete(ctx context.Context, p documentParams) completionList {
	// The list has only what starts as the word does, so the editor must ask again when that changes.
	list := completionList{IsIncomplete: true, Items: []completionItem{}}
	d, open := s.open[p.TextDocument.URI]
	if !open {
		return list
	}
	text := linesOf(d.text)
	for i, c := range s.workspace().Complete(ctx, d.path, text.offset(p.Position)) {
		item := completionItem{
			Label: c.Label, Kind: itemKinds[c.Kind], Detail: c.Detail, Documentation: markdown(c.Doc), SortText: fmt.Sprintf("%05d", i),
			InsertTextFormat: formatPlain, TextEdit: textEdit{text.span(c.Replaces), c.Text},
		}
		if s.snippets && c.Snippet != "" {
			item.InsertTextFormat, item.TextEdit.NewText = formatSnippet, c.Snippet
		}
		list.Items = append(list.Items, item)
	}
	return list
}

func (s *server) hover(ctx context.Context, p documentParams) *hover {
	d, open := s.open[p.TextDocument.URI]
	if !open {
		return nil
	}
	text := linesOf(d.text)
	words, about := s.workspace().Hover(ctx, d.path, text.offset(p.Position))
	if words == "" {
		return nil
	}
	return &hover{markdown(words), text.span(about)}
}

// format leaves text that does not parse as it is. The diagnostics say why, and an error here would interrupt each save.
func (s *server) format(p documentParams) []textEdit {
	d, open := s.open[p.TextDocument.URI]
	if !open {
		return nil
	}
	if _, isSpec := s.workspace().SpecOf(d.path); !isSpec {
		return nil
	}
	formatted, err := hcleval.Format(d.path, []byte(d.text))
	if err != nil || string(formatted) == lineEnds.Replace(d.text) || string(formatted) == d.text {
		return nil
	}
	return []textEdit{{textRange{End: linesOf(d.text).end()}, string(formatted)}}
}

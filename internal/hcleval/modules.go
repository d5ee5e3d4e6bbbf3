package hcleval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/specfile"
)

// Module is a spec's own files, or those of a directory that a module block names. They
// are checked against a schema and not yet evaluated.
type Module struct {
	*Block // has the top-level blocks of all the files

	dir       string // absolute
	size      int    // of its files, in bytes
	variables []*Block
	declared  map[string]variable // see Evaluator.declareAll
	called    map[*Block]*Module  // by each of its module blocks

	// Only the spec itself has these.
	sources  Sources
	varFiles []hcl.Body // the weakest first
	modules  []*Module  // all that it reaches, each once
}

// callAttrs are the attributes of a module block that set no variable.
var callAttrs = []string{"source", "count", ForEach}

// ModuleDirs lists the directories of all the modules that a spec reaches, as absolute paths with no link in them.
func (m *Module) ModuleDirs() (dirs []string) {
	for _, each := range m.modules {
		dirs = append(dirs, each.dir)
	}
	return dirs
}

// Everywhere returns the blocks of one kind in a spec and in its modules, each once however often its module is used.
func (m *Module) Everywhere(kind string) []*Block {
	found := m.ChildrenOf(kind)
	for _, each := range m.modules {
		found = append(found, each.ChildrenOf(kind)...)
	}
	return found
}

// moduleReader follows module blocks. It reads each directory once, however many ways lead to it.
type moduleReader struct {
	*Evaluator
	schema *Schema
	byDir  map[string]*Module // nil for one that is broken
	all    []*Module
	chain  []*Block // the module blocks that have led to the files being read
	broken bool
}

// read checks some files, and then the modules that they call.
func (r *moduleReader) read(dir string, files []hcl.Body, size int) *Module {
	m := &Module{Block: &Block{Schema: r.schema}, dir: dir, size: size, called: map[*Block]*Module{}}
	for _, body := range files {
		file := r.readBlock(body, r.schema, Nowhere)
		m.Children = append(m.Children, file.Children...)
		m.Damaged = m.Damaged || file.Damaged
	}
	m.variables = Distinct(r.Evaluator, m.ChildrenOf(VariableSchema.Kind))
	for _, call := range Distinct(r.Evaluator, m.ChildrenOf(ModuleSchema.Kind)) {
		r.chain = append(r.chain, call)
		if called := r.follow(call); called == nil {
			r.broken = true
		} else {
			m.called[call], m.Damaged = called, m.Damaged || called.Damaged
			r.checkArguments(call, called)
		}
		r.chain = r.chain[:len(r.chain)-1]
	}
	return m
}

// follow returns nil, and says why, if a module block's source cannot be read.
func (r *moduleReader) follow(call *Block) *Module {
	source := call.Attrs["source"]
	if source == nil || r.Stopped {
		return nil
	}
	if len(source.Expr.Variables()) > 0 {
		r.Errorf(source.At, "Invalid source", `A source is plain text, such as "../modules/rack". It is read before any name has a value.`)
		return nil
	}
	text := Need(r.In(call, nil), "source", NonEmptyText)
	if !text.Given() {
		return nil
	}
	dir, err := sourceDir(call.At.Filename, text.Value)
	if err != nil {
		r.Errorf(source.At, "Module not found", "The module %q cannot be read: %v.", call.Name(), err)
		return nil
	}
	key := realPath(dir)
	if start := slices.IndexFunc(r.chain, func(b *Block) bool { return realPath(filepath.Dir(b.At.Filename)) == key }); start >= 0 {
		var steps []string
		for _, b := range r.chain[start:] {
			steps = append(steps, fmt.Sprintf("module %q (%s)", b.Name(), Place(b.At)))
		}
		r.Errorf(source.At, "Module includes itself", "The directory %s includes itself, through %s.", dir, strings.Join(steps, " -> "))
		return nil
	}
	if m, known := r.byDir[key]; known {
		return m
	}
	if len(r.chain) > maxModuleDepth || len(r.byDir) == maxModuleUses {
		r.tooManyModules(call)
		return nil
	}
	r.byDir[key] = nil
	r.byDir[key] = r.readDir(dir, source)
	return r.byDir[key]
}

func (r *Report) tooManyModules(call *Block) {
	r.Stopf(call.At, "Too many modules", "A spec may use modules at most %d times, with each instance counted, and nest them at most %d deep.", maxModuleUses, maxModuleDepth)
}

func (r *moduleReader) readDir(dir string, source *Attribute) *Module {
	paths, err := moduleFiles(dir)
	if err != nil {
		r.Errorf(source.At, "Module not found", "The module cannot be read: %v.", err)
		return nil
	}
	failures, bytesRead := r.Failures, r.bytesRead
	files := r.parseFiles(paths)
	if r.Failures > failures {
		return nil
	}
	m := r.read(realPath(dir), files, r.bytesRead-bytesRead)
	for _, v := range m.variables {
		if slices.Contains(callAttrs, v.Name()) {
			r.Errorf(v.At, "Invalid name", "A module's variable cannot be named %q, since a module block has that attribute itself.", v.Name())
		}
	}
	r.all = append(r.all, m)
	return m
}

// sourceDir finds the directory that a source names. It resolves links, so a module's own
// relative paths mean the same by whichever way it is reached.
func sourceDir(callingFile, source string) (string, error) {
	path := source
	if !filepath.IsAbs(path) {
		// Join would take ".." back across a link, which the file system does not.
		path = filepath.Dir(callingFile) + string(filepath.Separator) + source
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no directory %s. A source is a local path, which starts from the directory of this file", filepath.Clean(path))
	case err != nil:
		return "", err
	case !info.IsDir():
		return "", fmt.Errorf("%s is a file, and a source names a directory", filepath.Clean(path))
	}
	return filepath.EvalSymlinks(path)
}

func moduleFiles(dir string) ([]string, error) {
	paths, err := specfile.In(dir)
	if paths = specfile.Specs(paths); err == nil && len(paths) == 0 {
		err = fmt.Errorf("the directory %s has no .hcl or .hcl.json file", dir)
	}
	for _, path := range paths {
		// Opening a FIFO would wait for a writer.
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is not a regular file", path)
		}
	}
	return paths, err
}

// realPath is the one absolute name of a directory, as far as that can be found.
func realPath(dir string) string {
	if wd, err := os.Getwd(); err == nil && !filepath.IsAbs(dir) {
		dir = wd + string(filepath.Separator) + dir
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved
	}
	return filepath.Clean(dir)
}

// checkArguments finds a misspelt variable even in a module that has no instance.
func (r *moduleReader) checkArguments(call *Block, m *Module) {
	if !r.Spend(len(m.variables), call.At) {
		return
	}
	names := map[string]bool{}
	for _, v := range m.variables {
		names[v.Name()] = true
	}
	for _, attr := range call.AttrsInOrder() {
		if !names[attr.Name] && !slices.Contains(callAttrs, attr.Name) && !r.Stopped {
			r.Errorf(attr.At, "Unknown variable", "The module %q has no variable %q.%s", call.Name(), attr.Name, Suggest(attr.Name, SortedKeys(names)))
			call.Damaged = true
		}
	}
}

func checkModuleName(labels []string, at hcl.Range) *hcl.Diagnostic {
	if hclsyntax.ValidIdentifier(labels[0]) {
		return nil
	}
	return Diagnostic(at, "Invalid name", "A module's name starts with a letter, and has only letters, digits, underscores and dashes.")
}

// Header is the head of a top-level block.
type Header struct {
	*hcl.Block
	Prefix string // as in Use
}

// Headers finds the top-level blocks of some kinds, and passes over whatever is wrong. It
// leaves out a module with count or for_each, whose names only evaluation can give.
func Headers(paths []string, schemas ...*Schema) []Header {
	h := headerReader{Evaluator: New()}
	for _, s := range append(slices.Clip(schemas), ModuleSchema) {
		h.want.Blocks = append(h.want.Blocks, hcl.BlockHeaderSchema{Type: s.Kind, LabelNames: s.Labels})
	}
	files, _ := h.findFiles(Sources{Paths: paths})
	h.read(files, "", nil)
	return h.found
}

type headerReader struct {
	*Evaluator
	want  hcl.BodySchema
	found []Header
}

// read is given the directories that have led to the files.
func (h *headerReader) read(files []string, prefix string, within []string) {
	for _, body := range h.parseFiles(files) {
		content, _, _ := body.PartialContent(&h.want)
		for _, b := range content.Blocks {
			if b.Type != ModuleSchema.Kind {
				h.found = append(h.found, Header{b, prefix})
			} else if h.uses++; h.uses <= maxModuleUses && !h.Stopped {
				h.follow(b, prefix, append(slices.Clip(within), realPath(filepath.Dir(b.DefRange.Filename))))
			}
		}
	}
}

func (h *headerReader) follow(raw *hcl.Block, prefix string, within []string) {
	call := h.readBlock(raw.Body, ModuleSchema, raw.DefRange)
	source := Get(h.In(call, nil), "source", NonEmptyText)
	if !source.Given() || call.Attrs["count"] != nil || call.Attrs[ForEach] != nil {
		return
	}
	if dir, err := sourceDir(call.At.Filename, source.Value); err == nil && !slices.Contains(within, realPath(dir)) {
		files, _ := moduleFiles(dir)
		h.read(files, prefix+raw.Labels[0]+".", within)
	}
}

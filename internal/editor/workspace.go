package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/blocks"
	"github.com/rdmactl/rdmactl/internal/finding"
	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/specfile"
)

// Workspace is the disk as an editor sees it at one moment.
type Workspace struct {
	// Unsaved has the text of each open file, by its absolute path. A name that is not absolute is that of a buffer with no file.
	Unsaved map[string][]byte
	Lab     string
	Vars    []hcleval.Var
}

// Text gives a file as a spec reads it.
func (w Workspace) Text(path string) []byte { return hcleval.ReadText(path, w.Unsaved) }

// Spec is the files that are checked together.
type Spec struct {
	Files   []string
	VarFile string // one that is not automatic
}

// Key is the same for two specs only if they are the same.
func (s Spec) Key() string { return strings.Join(s.Files, "\x00") + "\x00" + s.VarFile }

// SpecOf finds the spec that a file is a part of. It reports false for a file of some other program.
func (w Workspace) SpecOf(path string) (spec Spec, found bool) {
	for _, f := range w.filesWith(path) {
		spec.Files = append(spec.Files, f.path)
	}
	switch {
	case len(spec.Files) == 0:
		return spec, false
	case specfile.HasSuffix(path, ".auto.vars.hcl"):
		spec.Files = append(spec.Files, path) // it may never have been saved
	case isVarFile(path):
		spec.VarFile = path
	}
	return spec, true
}

// Check finds what validate would. The files need no host and no scenario, since they may be a module.
func (w Workspace) Check(spec Spec) []finding.Finding {
	opts := blocks.Options{Paths: spec.Files, Lab: w.Lab, Vars: slices.Clone(w.Vars)}
	if spec.VarFile != "" {
		opts.Vars = append(opts.Vars, hcleval.Var{File: spec.VarFile})
	}
	return slices.DeleteFunc(blocks.CheckUnsaved(opts, w.Unsaved), func(f finding.Finding) bool { return f.Summary == "No host" })
}

// ForCommandLine reports whether a finding asks only for a flag, so that the text may well be right.
func (w Workspace) ForCommandLine(f finding.Finding) bool {
	aboutLab := f.Summary == "Several labs" || strings.HasPrefix(f.Summary, "The lab cannot ")
	return f.Summary == "No value for variable" || aboutLab && w.Lab == ""
}

func isVarFile(path string) bool { return specfile.HasSuffix(path, ".vars.hcl") }

// outline is the top of a file, as far as it parses.
type outline struct {
	path    string
	text    []byte
	blocks  hcl.Blocks // those of the language
	strange []string   // the names of all else
}

func (w Workspace) outline(path string) outline {
	file, _ := hcleval.ParseDraft(path, w.Text(path))
	return outlineOf(path, file)
}

func outlineOf(path string, file *hcl.File) outline {
	o := outline{path: path}
	if file == nil {
		return o
	}
	var want hcl.BodySchema
	for _, s := range blocks.FileSchema().Blocks {
		want.Blocks = append(want.Blocks, hcl.BlockHeaderSchema{Type: s.Kind, LabelNames: s.Labels})
	}
	content, rest, _ := file.Body.PartialContent(&want)
	o.text, o.blocks = file.Bytes, content.Blocks
	others, _ := rest.JustAttributes()
	o.strange = hcleval.SortedKeys(others)
	if body, native := file.Body.(*hclsyntax.Body); native {
		for _, b := range body.Blocks {
			if !slices.ContainsFunc(o.blocks, func(known *hcl.Block) bool { return known.DefRange == b.DefRange() }) {
				o.strange = append(o.strange, b.Type)
			}
		}
	}
	return o
}

// commonKinds are the blocks that Terraform, Packer and Nomad have too.
var commonKinds = []string{"variable", "locals", "module", "output"}

func (o outline) has(kinds ...string) bool {
	return slices.ContainsFunc(o.blocks, func(b *hcl.Block) bool { return slices.Contains(kinds, b.Type) })
}

// isOurs reports whether a file has a block that only a spec would, even if that is misspelt.
func (o outline) isOurs() bool {
	return slices.ContainsFunc(blocks.FileSchema().Blocks, func(s *hcleval.Schema) bool {
		resembles := func(name string) bool { return levenshtein.Distance(name, s.Kind, nil) <= len(s.Kind)/4 }
		return !slices.Contains(commonKinds, s.Kind) && (o.has(s.Kind) || slices.ContainsFunc(o.strange, resembles))
	})
}

func (o outline) isForeign() bool {
	return !o.isOurs() && slices.ContainsFunc(o.strange, func(name string) bool { return !slices.Contains(commonKinds, name) })
}

// isWhole reports whether a file could run alone.
func (o outline) isWhole() bool { return o.has("scenario") && o.has("host", "module") }

// filesWith finds the files of the spec that a file belongs to, or gives values to.
func (w Workspace) filesWith(path string) []outline {
	var files []outline
	switch {
	case !filepath.IsAbs(path):
		files = []outline{w.outline(path)}
	case isListed(path):
		files = w.filesIn(filepath.Dir(path))
	}
	if !slices.ContainsFunc(files, outline.isOurs) && slices.ContainsFunc(files, outline.isForeign) {
		return nil
	}
	files = slices.DeleteFunc(files, func(o outline) bool { return o.isForeign() && len(o.blocks) == 0 })
	if !isVarFile(path) && !slices.ContainsFunc(files, func(o outline) bool { return o.path == path }) {
		return nil
	}
	return withoutRivals(files, path)
}

// isListed reports whether a directory that is read as a spec would bring this file.
func isListed(path string) bool {
	return specfile.HasSuffix(path, ".hcl") && !strings.HasPrefix(filepath.Base(path), ".")
}

func (w Workspace) filesIn(dir string) (files []outline) {
	paths, _ := specfile.In(dir) // a new file may be in a directory that is not there yet
	paths = slices.DeleteFunc(paths, func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular() // opening a FIFO would wait for a writer
	})
	for path := range w.Unsaved {
		if filepath.Dir(path) == dir && isListed(path) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	for _, path := range specfile.Specs(slices.Compact(paths)) {
		files = append(files, w.outline(path))
	}
	return files
}

// withoutRivals is for a directory of separate specs. If whole files declare the same name, then each whole
// file is a spec, which has the files that are not whole as well. Those are checked with the first.
func withoutRivals(files []outline, path string) []outline {
	wholes := slices.DeleteFunc(slices.Clone(files), func(o outline) bool { return !o.isWhole() })
	if !clash(wholes) {
		return files
	}
	chosen := wholes[max(0, slices.IndexFunc(wholes, func(o outline) bool { return o.path == path }))]
	return slices.DeleteFunc(files, func(o outline) bool {
		return o.path != chosen.path && o.path != path && (o.isWhole() || clash([]outline{chosen, o}))
	})
}

// clash reports whether two of the files declare the same name.
func clash(files []outline) bool {
	declaredIn := map[[2]string]string{}
	for _, f := range files {
		for _, b := range f.blocks {
			if len(b.Labels) == 0 {
				continue
			}
			name := [2]string{b.Type, b.Labels[len(b.Labels)-1]}
			if other, declared := declaredIn[name]; declared && other != f.path {
				return true
			}
			declaredIn[name] = f.path
		}
	}
	return false
}

// moduleOf reads the files that a module block names.
func (w Workspace) moduleOf(call *hcl.Block) []outline {
	source := literal(call, "source")
	if source == "" {
		return nil
	}
	if !filepath.IsAbs(source) {
		source = filepath.Join(filepath.Dir(call.DefRange.Filename), source)
	}
	return w.filesIn(filepath.Clean(source))
}

// attributes are those of a block, whatever else it holds.
func attributes(b *hcl.Block) hcl.Attributes {
	attrs, _ := b.Body.JustAttributes()
	return attrs
}

// literal is an attribute's value if that is plain text. Nothing is evaluated, since only a check has limits on its work.
func literal(b *hcl.Block, name string) string {
	attr := attributes(b)[name]
	if attr == nil {
		return ""
	}
	if _, native := attr.Expr.(hclsyntax.Expression); native {
		if text, isText := attr.Expr.(*hclsyntax.TemplateExpr); !isText || !text.IsStringLiteral() {
			return ""
		}
	}
	if value, _ := attr.Expr.Value(nil); hcleval.IsString(value) {
		return value.AsString()
	}
	return ""
}

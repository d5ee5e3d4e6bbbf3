package hcleval

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	lookupWork      = 20 // of asking the file system about one name
	maxAlternatives = 32 // commas and braces in a pattern, whose matching backtracks
)

// dataFiles are the files that expressions read. They share the limits of the spec's own.
type dataFiles struct {
	*Evaluator
	inTemplate bool
}

// DataFiles lists the files that expressions have read.
func (ev *Evaluator) DataFiles() []string { return SortedKeys(ev.texts) }

func (ev *Evaluator) fileFunctions() map[string]function.Function {
	d := &dataFiles{Evaluator: ev}
	template := params(cty.String, "path")
	template.Params = append(template.Params, function.Parameter{Name: "vars", Type: cty.DynamicPseudoType})
	return map[string]function.Function{
		"file": newFunction(cty.String, params(cty.String, "path"), func(args []cty.Value) (cty.Value, error) {
			text, err := d.read(d.resolve(args[0].AsString()))
			return cty.StringVal(text), err
		}),
		"csvdecode": ev.meter.prepaid(newFunction(cty.DynamicPseudoType, params(cty.String, "text"), d.csvDecode), textWork),
		"fileset": newFunction(cty.Set(cty.String), params(cty.String, "path", "pattern"), func(args []cty.Value) (cty.Value, error) {
			return d.glob(d.resolve(args[0].AsString()), args[1].AsString())
		}),
		"templatefile": newFunction(cty.DynamicPseudoType, template, func(args []cty.Value) (cty.Value, error) {
			return d.render(d.resolve(args[0].AsString()), args[1])
		}),
	}
}

// resolve starts a relative path from the file whose expression is being evaluated.
func (d *dataFiles) resolve(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(d.meter.file), name)
}

func (d *dataFiles) read(name string) (string, error) {
	if text, known := d.texts[name]; known {
		return text, nil
	}
	d.meter.charge(lookupWork)
	// Opening a FIFO would wait for a writer, and a device may never end.
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	raw, err := readBounded(name)
	d.meter.charge(len(raw) / bytesPerValue)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("there is no file %s. A relative path starts from the directory of the file that has the call", name)
	case err != nil:
		return "", err
	case len(raw) > maxFileBytes:
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFileBytes>>20)
	case d.bytesRead+len(raw) > maxSpecBytes:
		return "", fmt.Errorf("with %s the files pass the limit of %d MiB in all", name, maxSpecBytes>>20)
	}
	text, _, err := transform.String(utf.BOMOverride(transform.Nop), string(raw))
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	if line := firstLineNotText(text); line > 0 {
		return "", fmt.Errorf("%s line %d has a NUL or a byte that is not UTF-8. Save the file as UTF-8 text, which a spreadsheet calls CSV UTF-8", name, line)
	}
	d.bytesRead, d.texts[name] = d.bytesRead+len(raw), text
	return text, nil
}

// firstLineNotText counts from 1, and gives 0 if all is UTF-8 with no NUL.
func firstLineNotText(text string) (number int) {
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return number
		}
	}
	return 0
}

// glob gives the regular files that match, by their paths from dir.
func (d *dataFiles) glob(dir, pattern string) (cty.Value, error) {
	if len(pattern) > maxNameBytes || strings.Count(pattern, "{")+strings.Count(pattern, ",") > maxAlternatives {
		return cty.NilVal, fmt.Errorf("a pattern may have at most %d bytes and %d alternatives", maxNameBytes, maxAlternatives)
	}
	if !doublestar.ValidatePattern(pattern) {
		return cty.NilVal, fmt.Errorf("the pattern %q has a bracket, a brace or a backslash that is not closed", pattern)
	}
	// An fs.FS cannot be left by "..", so it starts below the part with no wildcard.
	base, rest := doublestar.SplitPattern(path.Join(".", pattern))
	tree := meteredFS{os.DirFS(filepath.Join(dir, base)), d.meter}
	var found []cty.Value
	err := doublestar.GlobWalk(tree, rest, func(name string, _ fs.DirEntry) error {
		if info, err := tree.Stat(name); err == nil && info.Mode().IsRegular() {
			found = append(found, cty.StringVal(path.Join(base, name)))
		}
		return nil
	})
	if len(found) == 0 {
		return cty.SetValEmpty(cty.String), err
	}
	return cty.SetVal(found), err
}

// meteredFS bounds a walk through a huge tree, or round a loop of links.
type meteredFS struct {
	fs.FS
	meter *meter
}

// Stat implements fs.StatFS.
func (f meteredFS) Stat(name string) (fs.FileInfo, error) {
	f.meter.charge(lookupWork + len(name)/4)
	return fs.Stat(f.FS, name)
}

// ReadDir implements fs.ReadDirFS.
func (f meteredFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(f.FS, name)
	f.meter.charge(lookupWork*(1+len(entries)) + len(name)/4)
	return entries, err
}

// render evaluates a template, which can read its variables and no other name.
func (d *dataFiles) render(name string, vars cty.Value) (cty.Value, error) {
	if d.inTemplate {
		return cty.NilVal, errors.New("a template cannot call templatefile")
	}
	if !IsMapping(vars) {
		return cty.NilVal, function.NewArgError(1, Expected("a map of the template's variables", vars))
	}
	names := KeysOf(vars)
	for _, key := range names {
		if !hclsyntax.ValidIdentifier(key) {
			return cty.NilVal, function.NewArgErrorf(1, "%q cannot be the name of a template's variable", key)
		}
	}
	template, err := d.parseTemplate(name)
	if err != nil {
		return cty.NilVal, err
	}
	ctx := &hcl.EvalContext{Functions: d.constants.Functions, Variables: vars.AsValueMap()}
	for _, reference := range template.Variables() {
		if _, given := ctx.Variables[reference.RootName()]; !given {
			return cty.NilVal, function.NewArgErrorf(1, "%s reads %q, which is not among the variables given", Place(reference.SourceRange()), reference.RootName())
		}
	}
	watch := d.meter.watch // its variables are not an assertion's figures
	d.inTemplate, d.meter.watch = true, nil
	defer func() { d.inTemplate, d.meter.watch = false, watch }()
	value, diags := d.meter.wrap(template).Value(ctx)
	return value, firstProblem(diags)
}

func (d *dataFiles) parseTemplate(name string) (hclsyntax.Expression, error) {
	text, err := d.read(name)
	if err != nil {
		return nil, err
	}
	d.meter.charge(len(text) / 4)
	if diags := screen(hclsyntax.LexTemplate([]byte(text), name, hcl.InitialPos)); diags != nil {
		return nil, firstProblem(diags)
	}
	template, diags := hclsyntax.ParseTemplate([]byte(text), name, hcl.InitialPos)
	return template, firstProblem(diags)
}

// firstProblem is a template's first error, for the middle of a sentence about its call.
func firstProblem(diags hcl.Diagnostics) error {
	if !diags.HasErrors() {
		return nil
	}
	return errors.New(strings.TrimSuffix(diags[0].Error(), "."))
}

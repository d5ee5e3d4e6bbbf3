package hcleval

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/rdmactl/rdmactl/internal/specfile"
)

func isJSON(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// fileSet is a list of files in which none appears twice, under any name.
type fileSet struct {
	paths []string
	infos []fs.FileInfo
}

func (s *fileSet) has(info fs.FileInfo) bool {
	return slices.ContainsFunc(s.infos, func(other fs.FileInfo) bool { return os.SameFile(info, other) })
}

func (s *fileSet) add(path string, info fs.FileInfo) {
	if !s.has(info) {
		s.paths, s.infos = append(s.paths, path), append(s.infos, info)
	}
}

// finder sorts the files that a command line names by what they hold.
type finder struct {
	*Report
	specs, autoVars, namedVars fileSet
}

// findFiles returns the spec's files, and its variable files with the weakest first.
func (ev *Evaluator) findFiles(sources Sources) (specs, vars []string) {
	f := finder{Report: ev.Report}
	for _, path := range sources.varFiles() {
		if info, ok := f.stat(path); ok {
			f.namedVars.add(path, info)
		}
	}
	paths := sources.Paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, path := range paths {
		f.addPath(path)
	}
	if ev.Failures > 0 {
		return nil, nil
	}
	return f.specs.paths, slices.Concat(f.autoVars.paths, sources.varFiles())
}

func (f *finder) stat(path string) (fs.FileInfo, bool) {
	info, err := f.statSource(path)
	if err != nil {
		f.unreadable(path, err)
	}
	return info, err == nil
}

func (f *finder) addPath(path string) {
	info, ok := f.stat(path)
	switch {
	case !ok:
	case info.IsDir():
		f.addDirectory(path)
	case specfile.HasSuffix(path, ".auto.vars.hcl"):
		f.autoVars.add(path, info)
	case f.namedVars.has(info): // a shell's *.hcl matched it too
	case specfile.HasSuffix(path, ".vars.hcl"):
		f.Errorf(Nowhere, "Not a spec", "%s holds values of variables. Pass it with -var-file.", path)
	default:
		f.specs.add(path, info)
		// A file can be readable in a directory that is not.
		siblings, _ := specfile.In(filepath.Dir(path))
		f.addAutoVars(siblings)
	}
}

func (f *finder) addDirectory(dir string) {
	paths, err := specfile.In(dir)
	if err != nil {
		f.unreadable(dir, err)
		return
	}
	f.addAutoVars(paths)
	paths = specfile.Specs(paths)
	if len(paths) == 0 {
		f.Errorf(Nowhere, "No spec", "The directory %q has no .hcl or .hcl.json file. Name a spec's file or directory.", dir)
	}
	for _, path := range paths {
		if info, ok := f.stat(path); ok && !f.namedVars.has(info) {
			f.specs.add(path, info)
		}
	}
}

func (f *finder) addAutoVars(paths []string) {
	for _, path := range paths {
		if !specfile.HasSuffix(path, ".auto.vars.hcl") {
			continue
		}
		if info, ok := f.stat(path); ok {
			f.autoVars.add(path, info)
		}
	}
}

func (r *Report) unreadable(path string, err error) {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.Errorf(Nowhere, "Cannot read "+path, "%s: %v.", path, err)
}

// parseFiles returns the bodies of those files that can be read and parsed.
func (ev *Evaluator) parseFiles(paths []string) (bodies []hcl.Body) {
	for _, path := range paths {
		raw, err := ev.readSource(path)
		if err != nil {
			ev.unreadable(path, err)
			continue
		}
		if ev.bytesRead += len(raw); ev.bytesRead > maxSpecBytes {
			ev.Stopf(Nowhere, "Spec too large", "With %s the files pass the limit of %d MiB in all.", path, maxSpecBytes>>20)
			break
		}
		if text, ok := ev.decode(path, raw); ok {
			if body := ev.parse(path, composeAccents(text)); body != nil {
				bodies = append(bodies, body)
			}
		}
	}
	return bodies
}

// readBounded reads just enough of a file to tell that it is too large.
func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxFileBytes+1))
}

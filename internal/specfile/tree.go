package specfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// SuiteRoot gives the DIR of a path that is written as DIR/...
func SuiteRoot(path string) (dir string, ok bool) {
	if filepath.Base(path) != "..." {
		return "", false
	}
	if _, err := os.Stat(path); err == nil {
		return "", false // something has that name
	}
	return filepath.Dir(filepath.Clean(path)), true
}

// Dir is a directory that has a spec's files.
type Dir struct {
	Path string
	Real string // absolute, and with no link in it
}

// Beneath lists those at or below the roots, in lexical order and each once. It follows links,
// and leaves out a directory whose name starts with a dot or an underscore.
func Beneath(roots []string) ([]Dir, error) {
	w := walker{seen: map[string]bool{}, queue: roots}
	for ; len(w.queue) > 0; w.queue = w.queue[1:] {
		if err := w.visit(w.queue[0]); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(w.found, func(a, b Dir) int { return strings.Compare(a.Path, b.Path) })
	return w.found, nil
}

type walker struct {
	seen  map[string]bool
	queue []string // links wait here, so that a directory goes by its own name if it can
	found []Dir
}

func (w *walker) visit(path string) error {
	resolved, err := filepath.Abs(path)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	if err != nil || w.seen[resolved] {
		return err
	}
	w.seen[resolved] = true
	entries, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	if files, _ := In(path); len(Specs(files)) > 0 {
		w.found = append(w.found, Dir{path, resolved})
	}
	for _, entry := range entries {
		below := filepath.Join(path, entry.Name())
		switch {
		case strings.ContainsAny(entry.Name()[:1], "._"):
		case entry.IsDir():
			if err := w.visit(below); err != nil {
				return err
			}
		case entry.Type()&os.ModeSymlink != 0:
			if info, err := os.Stat(below); err == nil && info.IsDir() {
				w.queue = append(w.queue, below)
			}
		}
	}
	return nil
}

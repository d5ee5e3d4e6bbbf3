// Package specfile tells a spec's files by their names.
package specfile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// HasSuffix reports whether a file's name ends in suffix, in either syntax and any letter case.
func HasSuffix(name, suffix string) bool {
	return strings.HasSuffix(strings.TrimSuffix(strings.ToLower(name), ".json"), suffix)
}

// In lists a directory in lexical order. It leaves out hidden files,
// which is where editors keep their locks and macOS its metadata.
func In(dir string) (paths []string, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && HasSuffix(name, ".hcl") && name[0] != '.' {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths, err
}

// Specs leaves the variable files out of what In found.
func Specs(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return HasSuffix(path, ".vars.hcl") })
}

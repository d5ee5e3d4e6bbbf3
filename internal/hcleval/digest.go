package hcleval

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/rdmactl/rdmactl/internal/specfile"
)

// Digest stands for all that a spec was evaluated from: its files and its modules', the data files
// that it read, and the values of its variables. Where the files lie does not count.
func (u *Use) Digest() string {
	var parts []string
	for name, file := range u.files {
		// Variables count by their values, wherever those came from.
		if !strings.HasPrefix(name, "<") && !specfile.HasSuffix(name, ".vars.hcl") && !slices.Contains(u.module.sources.varFiles(), name) {
			parts = append(parts, digestOfSource(name, file.Bytes))
		}
	}
	for path, text := range u.texts {
		parts = append(parts, digestOf(filepath.Base(path), strings.ReplaceAll(text, "\r\n", "\n")))
	}
	slices.Sort(parts)
	variables, _ := hcl.Traversal{hcl.TraverseRoot{Name: "var"}}.TraverseAbs(u.Globals) // every use has it
	return digestOf(append(parts, ToJSON(variables))...)
}

// digestOfSource leaves out comments and layout, so that fmt changes nothing.
func digestOfSource(name string, text []byte) string {
	if isJSON(name) {
		return digestOf(string(text))
	}
	tokens, _ := hclsyntax.LexConfig(text, name, hcl.InitialPos) // it has been parsed
	var words []string
	for _, t := range tokens {
		if t.Type != hclsyntax.TokenComment && t.Type != hclsyntax.TokenNewline {
			words = append(words, string(t.Bytes))
		}
	}
	return digestOf(words...)
}

func digestOf(parts ...string) string {
	sum := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(sum, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

package program

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// Limits on what is brought back from one program.
const (
	mostCollectedFiles = 10_000
	mostCollectedBytes = 4 << 30
	collectedPieceSize = 512 << 10
)

// Collected is the next piece of the files that a program's collect names.
type Collected struct {
	Path string // relative, with no ".."; empty once there is no more
	Data []byte
	// Skipped says, with the last, which files were left out and why.
	Skipped []string
}

// collector hands out those files piece by piece.
type collector struct {
	paths   []string // yet to be opened
	file    io.ReadCloser
	rest    io.Reader // of the file, as long as it was when it was opened
	name    string
	taken   map[string]bool // the names of the files so far
	bytes   int64
	skipped []string
}

// Collect gives the next piece, once the program has ended.
func (s *Set) Collect(name string) (Collected, error) {
	p := s.byName[name]
	if p == nil {
		return Collected{}, fmt.Errorf("there is no program %q", name)
	}
	if p.collector == nil {
		p.collector = newCollector(p.dir, p.Collect)
	}
	return p.collector.next(p.dir), nil
}

func newCollector(dir string, patterns []string) *collector {
	c, seen := &collector{taken: map[string]bool{}}, map[string]bool{}
	add := func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			c.skip(err)
		case entry.IsDir() || seen[path]:
		case len(c.paths) == mostCollectedFiles:
			c.skip(fmt.Errorf("those after the first %d", mostCollectedFiles))
			return fs.SkipAll
		default:
			c.paths, seen[path] = append(c.paths, path), true
		}
		return nil
	}
	for _, pattern := range patterns {
		whole := filepath.Clean(pattern)
		if !filepath.IsAbs(whole) {
			whole = filepath.Join(globLiteral.Replace(dir), whole)
		}
		matches, _ := filepath.Glob(whole) // the spec has checked it
		// A wildcard may stand for what is seldom there, such as a core.
		if len(matches) == 0 && !strings.ContainsAny(pattern, "*?[") {
			c.skip(fmt.Errorf("%s, which does not exist", pattern))
		}
		for _, match := range matches {
			_ = filepath.WalkDir(match, add)
		}
	}
	return c
}

var globLiteral = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)

func (c *collector) skip(why error) {
	const mostNamed = 10
	if len(c.skipped) < mostNamed && !slices.Contains(c.skipped, why.Error()) {
		c.skipped = append(c.skipped, why.Error())
	}
}

func (c *collector) next(dir string) Collected {
	for c.file == nil {
		if len(c.paths) == 0 {
			return Collected{Skipped: c.skipped}
		}
		path := c.paths[0]
		c.paths, c.name = c.paths[1:], c.freeName(strings.TrimPrefix(strings.TrimPrefix(path, dir+"/"), "/"))
		if err := c.open(path); err != nil {
			c.skip(err)
		}
	}
	piece := Collected{Path: c.name, Data: make([]byte, collectedPieceSize)}
	n, err := io.ReadFull(c.rest, piece.Data)
	if piece.Data = piece.Data[:n]; err != nil {
		if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			c.skip(fmt.Errorf("the end of %s: %w", c.name, err))
		}
		c.close()
	}
	return piece
}

// freeName gives each file a name of its own that JSON can carry. Without it "tmp/log"
// and "/tmp/log" would be one file, and so would two names that are not UTF-8.
func (c *collector) freeName(wanted string) string {
	wanted = strings.ToValidUTF8(wanted, "?")
	name := wanted
	for n := 2; c.taken[name]; n++ {
		name = fmt.Sprintf("%s~%d", wanted, n)
	}
	c.taken[name] = true
	return name
}

func (c *collector) open(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s, which is not a regular file", c.name)
	case c.bytes+info.Size() > mostCollectedBytes:
		return fmt.Errorf("%s, which would pass the limit of %s", c.name, quantity.FormatBytes(mostCollectedBytes))
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	// A file in /proc has a size of 0, whatever it holds.
	c.file, c.rest, c.bytes = file, io.LimitReader(file, max(info.Size(), collectedPieceSize-1)), c.bytes+info.Size()
	return nil
}

func (c *collector) close() {
	if c != nil && c.file != nil {
		_ = c.file.Close() // it was only read
		c.file = nil
	}
}

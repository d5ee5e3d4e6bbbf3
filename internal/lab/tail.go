package lab

import (
	"io"
	"strings"
	"sync"
)

// tail keeps the start and the end of what is written to it: a panic says why at
// the top, and anything else at the bottom.
type tail struct {
	mu   sync.Mutex
	text []byte
	cut  bool
	// diverted, if set, takes what is written, whole.
	diverted io.Writer
}

func (t *tail) divert(to io.Writer) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.diverted = to
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.diverted != nil {
		return t.diverted.Write(p)
	}
	if t.text = append(t.text, p...); len(t.text) > 2*tailHalf {
		t.text, t.cut = append(t.text[:tailHalf], t.text[len(t.text)-tailHalf:]...), true
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.text)
	if t.cut {
		text = text[:tailHalf] + "\n[...]\n" + text[tailHalf:]
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, "?"))
}

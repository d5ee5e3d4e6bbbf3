package program

import (
	"io/fs"
	"time"

	"github.com/rdmactl/rdmactl/internal/observe"
)

// FilePiece is the next bytes of a file in a program's working directory, or a
// directory to make there.
type FilePiece struct {
	Program string
	Path    string
	Mode    fs.FileMode
	Data    []byte
}

// Sample is what a program that was launched has done so far.
type Sample struct {
	Ready      bool     // it has printed its pattern, and listens on its port
	Paused     bool     // a fault holds its processes
	Progress   *float64 // the latest
	Lines      int64    // that told its progress
	Advances   int64    // those of them that changed it
	LongestGap time.Duration
	Verbs      observe.Summary // zero unless it is observed
	Restarts   int             // after a fault had killed it
	Metrics    map[string]*float64
	Warnings   []string // each continues a sentence that begins with the program
	Exit       *Exit    // nil while it runs
}

// Exit is how a program ended.
type Exit struct {
	Error        string // why it could not be run; if set, nothing else is
	Code         int    // 128 and the signal's number if one killed it
	Signal       string
	Stopped      bool // it was told to end
	Elapsed, CPU time.Duration
}

// Failed reports whether the program went wrong by itself.
func (e *Exit) Failed() bool { return e != nil && (e.Error != "" || e.Code != 0 && !e.Stopped) }

package cli

import (
	"bytes"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rdmactl/rdmactl/internal/report"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/runner/result"
)

// terminal reports whether w is one that can be drawn on.
func terminal(w io.Writer) (fd int, ok bool) {
	if c, ok := w.(closable); ok {
		w = c.out
	}
	if c, ok := w.(*checked); ok {
		w = c.out
	}
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return 0, false
	}
	return int(file.Fd()), term.IsTerminal(int(file.Fd()))
}

// escaped is for all output that no report.Printer writes.
func escaped(w io.Writer) io.Writer { return termtext.Writer{Out: w} }

// writeEscaped gathers a document first, since its writer may stop in the middle of a character.
func writeEscaped(w io.Writer, write func(io.Writer) error) error {
	var document bytes.Buffer
	if err := write(&document); err != nil {
		return err
	}
	_, err := escaped(w).Write(document.Bytes())
	return err
}

// narrator tells of a result, to people or to programs.
type narrator interface {
	Case(*result.Case)
	Summary(*result.Result)
}

func replay(n narrator, r *result.Result) {
	for i := range r.Cases {
		n.Case(&r.Cases[i])
	}
	n.Summary(r)
}

func newPrinter(out io.Writer, noColor bool) report.Printer {
	_, isTerminal := terminal(out)
	return report.Printer{Out: out, Color: isTerminal && !noColor && os.Getenv("NO_COLOR") == ""}
}

func registerNoColor(cmd *cobra.Command, noColor *bool) {
	cmd.Flags().BoolVar(noColor, "no-color", false, "print no colours")
}

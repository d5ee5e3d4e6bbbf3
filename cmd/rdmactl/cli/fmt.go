package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/rdmactl/rdmactl/internal/safefile"
	"github.com/rdmactl/rdmactl/internal/termtext"
	"github.com/rdmactl/rdmactl/spec"
)

// maxFormatBytes is well above what spec.Format takes, so that it is the one to refuse.
const maxFormatBytes = 16 << 20

type formatter struct {
	check, diff, recursive bool
	changed                bool
	out                    io.Writer
}

func newFmt() *cobra.Command {
	var f formatter
	cmd := &cobra.Command{
		Use:   "fmt [flags] [PATH... | -]",
		Short: "Rewrite specs in the canonical layout, and list those that changed",
		RunE:  f.run,
	}
	cmd.Flags().BoolVar(&f.check, "check", false, "write nothing, and exit 1 if a file would change")
	cmd.Flags().BoolVar(&f.diff, "diff", false, "print the changes")
	cmd.Flags().BoolVar(&f.recursive, "recursive", false, "go into subdirectories too")
	return cmd
}

func (f *formatter) run(cmd *cobra.Command, paths []string) error {
	f.out = cmd.OutOrStdout()
	if _, ok := terminal(f.out); ok { // anywhere else, a spec or a patch must keep its bytes
		f.out = escaped(f.out)
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	var errs []error
	for _, root := range paths {
		if root == "-" {
			errs = append(errs, f.formatStdin())
			continue
		}
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			errs = append(errs, f.formatFile(root))
			continue
		}
		errs = append(errs, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil || path == ".":
				return err
			case entry.IsDir() && (!f.recursive || strings.HasPrefix(entry.Name(), ".")):
				return fs.SkipDir
			case !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && strings.EqualFold(filepath.Ext(path), ".hcl"):
				errs = append(errs, f.formatFile(filepath.Join(root, path)))
			}
			return nil
		}))
	}
	if err := errors.Join(errs...); err != nil || !f.check || !f.changed {
		return err
	}
	return exitError{status: exitFailed}
}

// format reports whether the text changes, and prints what -diff asks for.
func (f *formatter) format(name string, r io.Reader) (formatted []byte, changed bool, err error) {
	source, err := io.ReadAll(io.LimitReader(r, maxFormatBytes))
	if err == nil {
		formatted, err = spec.Format(name, source)
	}
	if err != nil || bytes.Equal(source, formatted) {
		return formatted, false, err
	}
	if f.changed = true; f.diff {
		fmt.Fprint(f.out, udiff.Unified("old/"+name, "new/"+name, string(source), string(formatted)))
	}
	return formatted, true, nil
}

func (f *formatter) formatStdin() error {
	formatted, _, err := f.format("<stdin>", os.Stdin)
	if err == nil && !f.check && !f.diff {
		_, err = f.out.Write(formatted)
	}
	return err
}

func (f *formatter) formatFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	formatted, changed, err := f.format(path, file)
	if !changed {
		return err
	}
	if !f.check {
		err := safefile.Write(path, func(w io.Writer) error {
			_, err := w.Write(formatted)
			return err
		})
		if err != nil {
			return err
		}
	}
	if !f.diff {
		fmt.Fprintln(f.out, termtext.Line(path))
	}
	return nil
}

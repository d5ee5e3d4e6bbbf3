package trial

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/evidence"
)

// collect brings back the files that the programs name, once they have ended. What
// cannot be brought is a warning, since the case has its verdict without it.
func (ps programs) collect(ctx context.Context, where func() (string, error)) {
	if !slices.ContainsFunc(ps.run.Programs, func(p evidence.Program) bool { return p.Launched && len(p.Collect) > 0 }) {
		return
	}
	where = sync.OnceValues(where)
	_ = ps.each(ctx, collecting, func(ctx context.Context, host int) error {
		for i := range ps.run.Programs {
			p := &ps.run.Programs[i]
			if p.Host != host || !p.Launched || len(p.Collect) == 0 {
				continue
			}
			if err := collectFrom(ctx, ps.hosts[host], p, where); err != nil {
				if p.Uncollected = append(p.Uncollected, err.Error()); errors.Is(err, control.ErrLost) {
					return err
				}
			}
		}
		return nil
	})
}

func collectFrom(ctx context.Context, from control.Agent, p *evidence.Program, where func() (string, error)) error {
	for current := ""; ; {
		piece, err := from.Collect(ctx, p.Name)
		if err != nil || piece.Path == "" {
			p.Uncollected = piece.Skipped
			return err
		}
		if !filepath.IsLocal(piece.Path) {
			return fmt.Errorf("%q, which is not a path within a directory", piece.Path)
		}
		dir, err := where()
		if err != nil {
			return err
		}
		// A program's name may hold a slash, or be "..".
		path := filepath.Join(dir, strings.ReplaceAll(url.PathEscape(p.Name), "..", "%2E%2E"), piece.Path)
		if err := writePiece(path, piece.Data, path != current); err != nil {
			return err
		}
		if path != current {
			current, p.Collected = path, append(p.Collected, path)
		}
	}
}

// writePiece keeps files from other users, since a core holds whatever the program knew.
func writePiece(path string, data []byte, first bool) error {
	flags := os.O_WRONLY | os.O_APPEND
	if first {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		flags |= os.O_CREATE | os.O_EXCL
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

package trial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/internal/program"
)

// pieceSize keeps a file from holding up the heartbeats on a slow connection.
const pieceSize = 512 << 10

// checkFiles finds a missing file before anything is allocated.
func (ps programs) checkFiles() error {
	for i := range ps.run.Programs {
		for _, path := range ps.run.Programs[i].Files {
			if _, err := os.Stat(path); err != nil {
				return fmt.Errorf("program %q: files: %w", ps.run.Programs[i].Name, err)
			}
		}
	}
	return nil
}

func (ps programs) shipFiles(ctx context.Context) error {
	if len(ps.run.Programs) == 0 {
		return nil
	}
	return ps.each(ctx, shipping, func(ctx context.Context, host int) error {
		for i := range ps.run.Programs {
			p := &ps.run.Programs[i]
			if p.Host != host {
				continue
			}
			// Even with no files, so that the agent gets ready to launch it.
			if err := ps.hosts[host].Ship(ctx, program.FilePiece{Program: p.Name, Path: ".", Mode: os.ModeDir}); err != nil {
				return fmt.Errorf("program %q: %w", p.Name, err)
			}
			for _, path := range p.Files {
				if err := ship(ctx, ps.hosts[host], path, program.FilePiece{Program: p.Name, Path: filepath.Base(path)}, nil); err != nil {
					return fmt.Errorf("program %q: files: %w", p.Name, err)
				}
			}
		}
		return nil
	})
}

// ship sends a file or a directory to the place that piece names. It follows
// links, which would lead nowhere on another machine.
func ship(ctx context.Context, to control.Agent, path string, piece program.FilePiece, parents []os.FileInfo) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	piece.Mode = info.Mode()
	switch {
	case info.Mode().IsRegular():
		return shipFile(ctx, to, path, piece)
	case !info.IsDir():
		return fmt.Errorf("%s is neither a file nor a directory", path)
	case slices.ContainsFunc(parents, func(parent os.FileInfo) bool { return os.SameFile(parent, info) }):
		return fmt.Errorf("%s links to a directory that holds it", path)
	}
	entries, err := os.ReadDir(path)
	if err == nil {
		err = to.Ship(ctx, piece)
	}
	for i := 0; err == nil && i < len(entries); i++ {
		name := entries[i].Name()
		inner := program.FilePiece{Program: piece.Program, Path: filepath.Join(piece.Path, name)}
		err = ship(ctx, to, filepath.Join(path, name), inner, append(parents, info))
	}
	return err
}

func shipFile(ctx context.Context, to control.Agent, path string, piece program.FilePiece) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := make([]byte, pieceSize)
	for {
		n, err := io.ReadFull(file, buffer)
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return err
		}
		piece.Data = buffer[:n]
		if err := to.Ship(ctx, piece); err != nil || n < len(buffer) {
			return err
		}
	}
}

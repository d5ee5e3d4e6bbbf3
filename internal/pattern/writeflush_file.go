package pattern

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// flushMagic opens a persist_path file. It keeps a mistyped path from destroying
// a file that holds anything else.
const (
	flushMagic      = "rdmactl write_flush data\n"
	flushHeaderSize = 4096
)

// flushFile is the file behind persist_path. Each flow has a stretch of its own, so
// hosts that see the same file do not overwrite each other.
//
// Ranges are written to it and synced. Registering a mapping of the file would
// save a copy, but the kernel does not see a NIC dirty a page, and so refuses
// that on disk file systems.
type flushFile struct{ file *os.File }

func openFlushFile(path string) (*flushFile, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err == nil {
		if err = markAsOurs(file); err != nil {
			err = errors.Join(err, file.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("persist_path: %w", err)
	}
	return &flushFile{file}, nil
}

func markAsOurs(file *os.File) error {
	if info, err := file.Stat(); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file.Name())
	}
	head := make([]byte, len(flushMagic))
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if n > 0 && !bytes.Equal(head, []byte(flushMagic)) {
		return fmt.Errorf("%s holds data that rdmactl did not write; name another file, or remove it", file.Name())
	}
	_, err = file.WriteAt([]byte(flushMagic), 0)
	return err
}

func (f *flushFile) persist(data []byte, offset int64) error {
	if _, err := f.file.WriteAt(data, flushHeaderSize+offset); err != nil {
		return err
	}
	return f.file.Sync()
}

func (f *flushFile) Close() error { return f.file.Close() }

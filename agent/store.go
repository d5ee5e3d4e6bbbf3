package agent

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
)

// storeMagic opens a persist_path file. It keeps a mistyped path from destroying
// a file that holds anything else.
const (
	storeMagic      = "rdmactl write_flush data\n"
	storeHeaderSize = 4096
)

// store is the file behind persist_path. Each flow has a stretch of its own, so
// hosts that see the same file do not overwrite each other.
//
// Ranges are written to it and synced. Registering a mapping of the file would
// save a copy, but the kernel does not see a NIC dirty a page, and so refuses
// that on disk file systems.
type store struct{ file *os.File }

func openStore(path string) (*store, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
	if err == nil {
		if err = markAsOurs(file); err != nil {
			err = errors.Join(err, file.Close())
		}
	}
	if err != nil {
		return nil, fmt.Errorf("persist_path: %w", err)
	}
	return &store{file}, nil
}

func markAsOurs(file *os.File) error {
	if info, err := file.Stat(); err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", file.Name())
	}
	head := make([]byte, len(storeMagic))
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if n > 0 && !bytes.Equal(head, []byte(storeMagic)) {
		return fmt.Errorf("%s holds data that rdmactl did not write; name another file, or remove it", file.Name())
	}
	_, err = file.WriteAt([]byte(storeMagic), 0)
	return err
}

func (s *store) persist(data []byte, offset int64) error {
	if _, err := s.file.WriteAt(data, storeHeaderSize+offset); err != nil {
		return err
	}
	return s.file.Sync()
}

package kernel

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// decompressing undoes xz, zstd or gzip, and passes anything else through.
func decompressing(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	magic, _ := buffered.Peek(4)
	switch {
	case bytes.HasPrefix(magic, []byte("\xfd7zX")):
		return xz.NewReader(buffered)
	case bytes.HasPrefix(magic, []byte("\x28\xb5\x2f\xfd")):
		return zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1)) // starts no goroutine, so needs no Close
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(buffered)
	}
	return buffered, nil
}

func decompress(data []byte) ([]byte, error) {
	r, err := decompressing(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// readPackages reads the kernel files of Debian packages into memory.
func readPackages(ctx context.Context, paths ...string) (contents, error) {
	c := contents{}
	for _, path := range paths {
		if err := c.addPackage(ctx, path); err != nil {
			return nil, fmt.Errorf("reading %s: %w", filepath.Base(path), err)
		}
	}
	return c, nil
}

func (c contents) addPackage(ctx context.Context, deb string) error {
	f, err := os.Open(deb)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := dataMember(f)
	if err != nil {
		return err
	}
	if data, err = decompressing(data); err != nil {
		return err
	}
	for archive := tar.NewReader(data); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if header.Typeflag != tar.TypeReg {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return err
		}
		c.add(path.Clean(header.Name), file{path: header.Name, data: content})
	}
	return context.Cause(ctx)
}

// dataMember finds data.tar in a Debian package, which is an ar archive.
func dataMember(deb io.Reader) (io.Reader, error) {
	const signature = "!<arch>\n"
	magic := make([]byte, len(signature))
	if _, err := io.ReadFull(deb, magic); err != nil || string(magic) != signature {
		return nil, errors.New("it is not a Debian package")
	}
	for {
		var header struct {
			Name [16]byte
			_    [32]byte // time, owner and mode
			Size [10]byte
			_    [2]byte
		}
		if err := binary.Read(deb, binary.BigEndian, &header); err != nil {
			return nil, fmt.Errorf("looking for its data: %w", err)
		}
		size, err := strconv.ParseInt(strings.TrimSpace(string(header.Size[:])), 10, 64)
		if err != nil {
			return nil, fmt.Errorf("looking for its data: %w", err)
		}
		if bytes.HasPrefix(header.Name[:], []byte("data.tar")) {
			return io.LimitReader(deb, size), nil
		}
		if _, err := io.CopyN(io.Discard, deb, size+size%2); err != nil {
			return nil, fmt.Errorf("looking for its data: %w", err)
		}
	}
}

// quickestImage returns the ELF kernel inside a bzImage if QEMU can start that directly, which spares
// an emulated CPU the decompression at every boot. Otherwise it returns the bzImage.
func quickestImage(bzImage []byte) ([]byte, error) {
	// Offsets in the header of the x86 boot protocol.
	const setupSectors, magic, payloadOffset, payloadLength, headerEnd = 0x1f1, 0x202, 0x248, 0x24c, 0x250
	if len(bzImage) < headerEnd || !bytes.HasPrefix(bzImage[magic:], []byte("HdrS")) {
		return nil, errors.New("its vmlinuz is not an x86 kernel")
	}
	start := (int(bzImage[setupSectors])+1)*512 + int(binary.LittleEndian.Uint32(bzImage[payloadOffset:]))
	end := start + int(binary.LittleEndian.Uint32(bzImage[payloadLength:])) - 4 // the uncompressed size follows
	if start >= end || end > len(bzImage) {
		return bzImage, nil
	}
	if vmlinux, err := decompress(bzImage[start:end]); err == nil && hasPVHEntry(vmlinux) {
		return vmlinux, nil
	}
	return bzImage, nil
}

// hasPVHEntry looks for the note that gives the entry point for a direct boot.
func hasPVHEntry(vmlinux []byte) bool {
	const note = "\x12\x00\x00\x00Xen\x00" // type XEN_ELFNOTE_PHYS32_ENTRY, then the name
	f, err := elf.NewFile(bytes.NewReader(vmlinux))
	if err != nil {
		return false
	}
	for _, segment := range f.Progs {
		if segment.Type != elf.PT_NOTE {
			continue
		}
		if notes, _ := io.ReadAll(segment.Open()); bytes.Contains(notes, []byte(note)) {
			return true
		}
	}
	return false
}

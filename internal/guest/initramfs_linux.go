package guest

import (
	"bytes"
	"debug/elf"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/cavaliergopher/cpio"
	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/guest/kernel"
)

// selfPath opens this program's file even if it has been removed, as go run may do.
const selfPath = "/proc/self/exe"

// buildInitramfs returns an anonymous file with all that init needs until it has mounted the host's files.
func buildInitramfs(s setup, modules []kernel.Module) (*os.File, error) {
	fd, err := unix.MemfdCreate("initramfs", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "initramfs")
	if err := writeInitramfs(f, s, modules); err != nil {
		f.Close()
		return nil, fmt.Errorf("building the guest's initramfs: %w", err)
	}
	return f, nil
}

func writeInitramfs(w io.Writer, s setup, modules []kernel.Module) error {
	files, err := runtimeFiles()
	if err != nil {
		return err
	}
	a := archive{Writer: cpio.NewWriter(w), dirs: map[string]bool{"/": true}}
	if err := a.addDir(modulesDir); err != nil {
		return err
	}
	for i, m := range modules {
		if err := a.add(fmt.Sprintf("%s/%03d-%s", modulesDir, i, m.Name), int64(len(m.Image)), bytes.NewReader(m.Image)); err != nil {
			return err
		}
	}
	for name, source := range files {
		if err := a.addFile(name, source); err != nil {
			return err
		}
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(s); err != nil {
		return err
	}
	if err := a.add(setupPath, int64(encoded.Len()), &encoded); err != nil {
		return err
	}
	return a.Close()
}

// archive writes the directories that a file needs before it, as the kernel's unpacker requires.
type archive struct {
	*cpio.Writer
	dirs map[string]bool
}

func (a archive) addDir(name string) error {
	if a.dirs[name] {
		return nil
	}
	a.dirs[name] = true
	if err := a.addDir(path.Dir(name)); err != nil {
		return err
	}
	return a.WriteHeader(&cpio.Header{Name: name[1:], Mode: cpio.TypeDir | 0o755})
}

func (a archive) add(name string, size int64, content io.Reader) error {
	if err := a.addDir(path.Dir(name)); err != nil {
		return err
	}
	if err := a.WriteHeader(&cpio.Header{Name: name[1:], Mode: cpio.TypeReg | 0o755, Size: size}); err != nil {
		return err
	}
	_, err := io.Copy(a, content)
	return err
}

func (a archive) addFile(name, source string) error {
	f, err := os.Open(source)
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	return a.add(name, info.Size(), f)
}

// runtimeFiles maps paths in the initramfs to the host's files: this program, and if it is
// linked dynamically, its loader and libraries.
func runtimeFiles() (map[string]string, error) {
	self, err := elf.Open(selfPath)
	if err != nil {
		return nil, err
	}
	defer self.Close()
	files := map[string]string{initPath: selfPath}
	for _, segment := range self.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			if err != nil {
				return nil, err
			}
			loader := path.Clean("/" + unix.ByteSliceToString(name))
			files[loader] = loader
		}
	}
	needed, err := self.ImportedLibraries()
	if err != nil {
		return nil, err
	}
	loaded, err := loadedLibraries()
	if err != nil {
		return nil, err
	}
	for ; len(needed) > 0; needed = needed[1:] {
		name := path.Join(librariesDir, needed[0])
		lib, found := loaded[needed[0]]
		if !found {
			return nil, fmt.Errorf("this program needs %s, which is not among its loaded libraries", needed[0])
		}
		if files[name] == "" {
			files[name] = lib.path
			needed = append(needed, lib.needs...)
		}
	}
	return files, nil
}

type library struct {
	path  string
	needs []string
}

// loadedLibraries lists this process's libraries by soname. The loader has found them already,
// so its search rules need no imitation.
func loadedLibraries() (map[string]library, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	libraries := map[string]library{}
	for line := range strings.Lines(string(maps)) {
		start := strings.IndexByte(line, '/')
		if start < 0 || !strings.Contains(line[:start], " r-x") {
			continue
		}
		file := strings.TrimSuffix(strings.TrimSpace(line[start:]), " (deleted)") // upgraded since we started
		f, err := elf.Open(file)
		if err != nil {
			continue
		}
		sonames, _ := f.DynString(elf.DT_SONAME)
		needs, _ := f.ImportedLibraries()
		f.Close()
		for _, name := range append(sonames, path.Base(file)) {
			libraries[name] = library{file, needs}
		}
	}
	return libraries, nil
}

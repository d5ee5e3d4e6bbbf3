package observe

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func eachLibrary(t *testing.T, check func(*testing.T, *elf.File)) {
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		t.Run(arch, func(t *testing.T) {
			library := must(elf.NewFile(bytes.NewReader(must(libraries.ReadFile("lib/linux-" + arch + ".so")))))
			if library.Machine != machine {
				t.Errorf("it is built for %v", library.Machine)
			}
			check(t, library)
		})
	}
}

func TestLibrariesAreBuiltFromTheseSources(t *testing.T) {
	digest := sha256.New()
	for _, name := range must(filepath.Glob("c/*")) {
		digest.Write(must(os.ReadFile(name)))
	}
	eachLibrary(t, func(t *testing.T, library *elf.File) {
		if built := must(library.Section(".rdmactl_sources").Data()); string(built) != fmt.Sprintf("%x\x00", digest.Sum(nil)) {
			t.Error("the library is older than its sources: run make observer")
		}
	})
}

// oldGlibc is what the libraries may import. Before adding a name, check that glibc 2.28
// exports it from one of the three files below. It has no stat, for example.
var oldGlibc = strings.Fields(`
	__errno_location __getauxval __register_atfork _r_debug calloc clock_gettime close dl_iterate_phdr dladdr dlerror dlopen
	free getenv getpid madvise malloc memcmp memcpy memset mmap nanosleep open poll process_vm_readv pthread_create
	pthread_setname_np pthread_sigmask readlink sched_yield sigfillset strncpy syscall`)

func TestLibrariesNeedOnlyAnOldGlibc(t *testing.T) {
	eachLibrary(t, func(t *testing.T, library *elf.File) {
		if needed := must(library.ImportedLibraries()); !slices.Equal(needed, []string{"libc.so.6", "libdl.so.2", "libpthread.so.0"}) {
			t.Errorf("it needs %q", needed)
		}
		for _, symbol := range must(library.ImportedSymbols()) {
			if !slices.Contains(oldGlibc, symbol.Name) || symbol.Version != "" {
				t.Errorf("it imports %s, of version %q", symbol.Name, symbol.Version)
			}
		}
	})
}

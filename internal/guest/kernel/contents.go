package kernel

import (
	"bytes"
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// neededModules must each be a module or built in.
var neededModules = []string{
	"virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay",
	"veth", "bridge", "sch_netem", "rdma_rxe", "rdma_ucm",
}

// checksumModule is what rxe asks the crypto API for, without depending on it. Later kernels have no such module.
const checksumModule = "crc32_generic"

// file is a file on disk, or one from a package that is held in memory.
type file struct {
	path string
	data []byte
}

func (f file) read() ([]byte, error) {
	if f.data != nil {
		return f.data, nil
	}
	return os.ReadFile(f.path)
}

// build is the files of one kernel release.
type build struct {
	image, builtinList file
	modules            map[string]file
}

// contents are the kernels in a tree or in packages, by release.
type contents map[string]*build

var (
	imagePath   = regexp.MustCompile(`^boot/vmlinuz-([^/]+)$|^(?:usr/)?lib/modules/([^/]+)/vmlinuz$`)
	builtinPath = regexp.MustCompile(`^(?:usr/)?lib/modules/([^/]+)/modules\.builtin$`)
	modulePath  = regexp.MustCompile(`^(?:usr/)?lib/modules/([^/]+)/.*\.ko(?:\.xz|\.zst|\.gz)?$`)
)

// add files f under its release, if its name within the tree makes it part of a kernel.
func (c contents) add(name string, f file) {
	of := func(release string) *build {
		if c[release] == nil {
			c[release] = &build{modules: map[string]file{}}
		}
		return c[release]
	}
	if m := modulePath.FindStringSubmatch(name); m != nil {
		of(m[1]).modules[moduleName(name)] = f
	} else if m := imagePath.FindStringSubmatch(name); m != nil {
		of(m[1] + m[2]).image = f
	} else if m := builtinPath.FindStringSubmatch(name); m != nil {
		of(m[1]).builtinList = f
	}
}

// moduleName is the kernel's name for a module's file, or for a dependency.
func moduleName(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".ko")
	return strings.ReplaceAll(name, "-", "_")
}

// readTree lists the kernels installed under root. What cannot be listed counts as absent.
// The walk is in lexical order, so a module in updates/ takes the place of the one in kernel/.
func readTree(root string) contents {
	c := contents{}
	for _, dir := range []string{"boot", "usr/lib/modules", "lib/modules"} {
		_ = fs.WalkDir(os.DirFS(root), dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				c.add(name, file{path: filepath.Join(root, name)})
			}
			return nil
		})
	}
	return c
}

func (c contents) paths() []string {
	var paths []string
	for _, b := range c {
		paths = append(paths, b.image.path, b.builtinList.path)
		for _, m := range b.modules {
			paths = append(paths, m.path)
		}
	}
	slices.Sort(paths)
	return paths
}

// newest prepares the newest usable kernel that is not older than oldest.
func (c contents) newest(oldest version) (*bootFiles, error) {
	if len(c) == 0 {
		return nil, errors.New("it holds no kernel: there is neither boot/vmlinuz-RELEASE nor lib/modules/RELEASE")
	}
	var problems []error
	for _, release := range slices.SortedFunc(maps.Keys(c), newerFirst) {
		if versionOf(release).compare(oldest) < 0 {
			problems = append(problems, fmt.Errorf("kernel %s is older than %s", release, oldest))
			continue
		}
		files, err := c[release].prepare()
		if err == nil {
			files.Release = release
			return files, nil
		}
		problems = append(problems, fmt.Errorf("kernel %s: %w", release, err))
	}
	return nil, errors.Join(problems...)
}

func newerFirst(a, b string) int {
	return cmp.Or(versionOf(b).compare(versionOf(a)), strings.Compare(b, a))
}

func (b *build) prepare() (*bootFiles, error) {
	if b.image.path == "" {
		return nil, errors.New("it has no vmlinuz")
	}
	image, err := b.image.read()
	if err != nil {
		return nil, err
	}
	order := loadOrder{build: b, present: map[string]bool{}}
	builtin, _ := b.builtinList.read() // without the list, everything has to be a module
	for name := range strings.FieldsSeq(string(builtin)) {
		order.present[moduleName(name)] = true
	}
	names := neededModules
	if _, ok := b.modules[checksumModule]; ok {
		names = append([]string{checksumModule}, names...)
	}
	if err := order.add(names); err != nil {
		return nil, err
	}
	if image, err = quickestImage(image); err != nil {
		return nil, err
	}
	return &bootFiles{manifest: manifest{Modules: order.modules}, image: image}, nil
}

// loadOrder lists modules after those they depend on. A package has no modules.dep, so each module is asked.
type loadOrder struct {
	build   *build
	present map[string]bool
	modules []Module
}

func (o *loadOrder) add(names []string) error {
	for _, name := range names {
		name = moduleName(name)
		if o.present[name] {
			continue
		}
		o.present[name] = true
		f, ok := o.build.modules[name]
		if !ok {
			return fmt.Errorf("it lacks the module %s", name)
		}
		image, depends, err := readModule(f)
		if err != nil {
			return fmt.Errorf("module %s: %w", name, err)
		}
		if err := o.add(depends); err != nil {
			return err
		}
		o.modules = append(o.modules, Module{Name: name, Image: image})
	}
	return nil
}

func readModule(f file) (image []byte, depends []string, err error) {
	if image, err = f.read(); err != nil {
		return nil, nil, err
	}
	if image, err = decompress(image); err != nil {
		return nil, nil, err
	}
	object, err := elf.NewFile(bytes.NewReader(image))
	if err != nil {
		return nil, nil, err
	}
	section := object.Section(".modinfo")
	if section == nil {
		return nil, nil, errors.New("it has no .modinfo section")
	}
	info, err := section.Data()
	for entry := range strings.SplitSeq(string(info), "\x00") {
		if list, ok := strings.CutPrefix(entry, "depends="); ok && list != "" {
			depends = strings.Split(list, ",")
		}
	}
	return image, depends, err
}

package kernel

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func compressed(t *testing.T, format string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	var err error
	switch format {
	case "xz":
		w, err = xz.NewWriter(&out)
	case "zst":
		w, err = zstd.NewWriter(&out)
	case "gz":
		w = gzip.NewWriter(&out)
	}
	must(t, err)
	_, err = w.Write(data)
	must(t, err)
	must(t, w.Close())
	return out.Bytes()
}

// object is an ELF file whose one section, .modinfo, is also its one note segment.
func object(content string) []byte {
	const header, program, section = 64, 56, 64
	const names, start = "\x00.modinfo\x00", header + program + 3*section
	var out bytes.Buffer
	for _, part := range []any{
		elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', 2, 1, 1}, Version: 1,
			Phoff: header, Phentsize: program, Phnum: 1,
			Shoff: header + program, Shentsize: section, Shnum: 3, Shstrndx: 1,
		},
		elf.Prog64{Type: uint32(elf.PT_NOTE), Off: start + uint64(len(names)), Filesz: uint64(len(content))},
		[]elf.Section64{
			{},
			{Type: uint32(elf.SHT_STRTAB), Off: start, Size: uint64(len(names))},
			{Name: 1, Type: uint32(elf.SHT_PROGBITS), Off: start + uint64(len(names)), Size: uint64(len(content))},
		},
		[]byte(names + content),
	} {
		_ = binary.Write(&out, binary.LittleEndian, part)
	}
	return out.Bytes()
}

func bzImage(payload []byte) []byte {
	image := make([]byte, 1024)
	image[0x1f1] = 1
	copy(image[0x202:], "HdrS")
	binary.LittleEndian.PutUint32(image[0x24c:], uint32(len(payload)+4))
	return slices.Concat(image, payload, []byte("size"))
}

// tree is files by relative path.
type tree map[string][]byte

// wantOrder is the modules of kernelTree, in loading order.
const wantOrder = "crc32_generic ib_core ib_uverbs rdma_rxe rdma_ucm"

func kernelTree(t *testing.T, release string) tree {
	dir := "lib/modules/" + release
	return tree{
		"boot/vmlinuz-" + release:        bzImage([]byte(release)),
		dir + "/modules.builtin":         []byte("k/virtio_pci.ko k/virtio_console.ko k/9pnet_virtio.ko k/9p.ko k/overlay.ko k/veth.ko k/bridge.ko k/sch_netem.ko"),
		dir + "/kernel/rdma_rxe.ko.xz":   compressed(t, "xz", object("license=GPL\x00depends=ib-uverbs,ib_core\x00")),
		dir + "/kernel/rdma_ucm.ko.zst":  compressed(t, "zst", object("depends=ib_core\x00")),
		dir + "/kernel/ib-uverbs.ko.gz":  compressed(t, "gz", object("depends=ib_core\x00")),
		dir + "/kernel/ib_core.ko":       object("depends=\x00"),
		dir + "/kernel/crc32_generic.ko": object("depends=\x00"),
		dir + "/kernel/unrelated.ko":     []byte("never read"),
	}
}

func (files tree) without(part string) tree {
	rest := maps.Clone(files)
	maps.DeleteFunc(rest, func(name string, _ []byte) bool { return strings.Contains(name, part) })
	return rest
}

func (files tree) writeTo(t *testing.T, root string) string {
	for name, data := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(root, name), data, 0o755))
	}
	return root
}

func (files tree) deb(t *testing.T) []byte {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for name, data := range files {
		must(t, w.WriteHeader(&tar.Header{Name: "./" + name, Size: int64(len(data))}))
		_, err := w.Write(data)
		must(t, err)
	}
	must(t, w.Close())
	data := compressed(t, "xz", archive.Bytes())
	return fmt.Appendf(nil, "!<arch>\n%-48s%-10d`\nodd\n%-48s%-10d`\n%s", "control.tar", 3, "data.tar.xz", len(data), data)
}

func order(modules []Module) string {
	var names []string
	for _, m := range modules {
		names = append(names, m.Name)
	}
	return strings.Join(names, " ")
}

// prepared opens the overriding kernel, checks it, and reports whether that took more than the cache.
func prepared(t *testing.T, cache, release string) bool {
	var log strings.Builder
	k, err := Open(t.Context(), cache, &log)
	if err != nil {
		t.Error(err)
		return false
	}
	defer k.Image.Close()
	image, _ := io.ReadAll(k.Image)
	if k.Release != release || order(k.Modules) != wantOrder || !bytes.Equal(image, bzImage([]byte(release))) {
		t.Errorf("got release %s, modules %s and an image of %d bytes", k.Release, order(k.Modules), len(image))
	}
	return strings.Contains(log.String(), "Preparing")
}

func TestConcurrentRunsPrepareOnce(t *testing.T) {
	cache := t.TempDir()
	dir := tree{"k.deb": kernelTree(t, "6.12.1").deb(t)}.writeTo(t, t.TempDir())
	t.Setenv(overrideVariable, filepath.Join(dir, "k.deb"))
	preparations := make(chan bool, 8)
	var runs sync.WaitGroup
	for range cap(preparations) {
		runs.Go(func() {
			if prepared(t, cache, "6.12.1") {
				preparations <- true
			}
		})
	}
	runs.Wait()
	if len(preparations) != 1 {
		t.Errorf("prepared %d times", len(preparations))
	}
}

func TestCacheIsRebuiltWhenStaleOrDamaged(t *testing.T) {
	cache, root := t.TempDir(), kernelTree(t, "6.1.0").writeTo(t, t.TempDir())
	t.Setenv(overrideVariable, root)
	prepared(t, cache, "6.1.0")
	slot := filepath.Join(cache, "kernel-"+digest(root))
	for path, content := range map[string][]byte{
		slot + "/image":    []byte("short"),
		slot + "/manifest": []byte("short"),
		root + "/lib/modules/6.1.0/kernel/ib_core.ko": object("rebuilt"),
	} {
		must(t, os.WriteFile(path, content, 0o644))
		if !prepared(t, cache, "6.1.0") || prepared(t, cache, "6.1.0") {
			t.Errorf("a change to %s did not cause exactly one rebuild", path)
		}
	}
}

func TestBadOverrides(t *testing.T) {
	good := kernelTree(t, "6.12.1")
	deb := good.deb(t)
	dir := tree{
		"text": []byte("not a package"), "cut": deb[:len(deb)/2], "empty/file": nil,
		"cloud": good.without("rdma_rxe").deb(t), "modules": good.without("vmlinuz").deb(t),
		"arm/boot/vmlinuz-6.12.1": []byte("arm"),
	}.writeTo(t, t.TempDir())
	good.without("vmlinuz").writeTo(t, dir+"/arm")
	for name, want := range map[string]string{
		"absent": "no such file", "text": "not a Debian package", "cut": "unexpected EOF", "empty": "holds no kernel",
		"cloud": "lacks the module rdma_rxe", "modules": "has no vmlinuz", "arm": "not an x86 kernel",
	} {
		t.Setenv(overrideVariable, filepath.Join(dir, name))
		_, err := Open(t.Context(), t.TempDir(), io.Discard)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), overrideVariable) {
			t.Errorf("%s gave %v, want %q", name, err, want)
		}
	}
}

func TestInstalledTakesTheNewestThatWillDo(t *testing.T) {
	root := kernelTree(t, "6.8.0-40-generic").writeTo(t, t.TempDir())
	kernelTree(t, "6.18.0-cloud").without("rdma_rxe").writeTo(t, root)
	if got := installed(root); got != nil {
		t.Errorf("took %s", got.Release)
	}
	kernelTree(t, "6.12.9").writeTo(t, root)
	kernelTree(t, "6.12.10").writeTo(t, root)
	if got := installed(root); got == nil || got.Release != "6.12.10" {
		t.Errorf("took %v", got)
	}
}

func TestImageIsUnpackedOnlyForDirectBoot(t *testing.T) {
	direct := object("\x04\x00\x00\x00\x00\x00\x00\x00\x12\x00\x00\x00Xen\x00")
	if got, err := quickestImage(bzImage(compressed(t, "zst", direct))); err != nil || !bytes.Equal(got, direct) {
		t.Errorf("a kernel with a PVH entry was not unpacked: %v", err)
	}
	plain := bzImage(compressed(t, "zst", object("no entry")))
	if got, err := quickestImage(plain); err != nil || !bytes.Equal(got, plain) {
		t.Errorf("a kernel with no PVH entry was changed: %v", err)
	}
}

// The stand-in for apt has Ubuntu's split packages, an old default kernel, and no lists until they are updated.
func TestFetchWithEmptyListsAndSplitPackages(t *testing.T) {
	const release = "6.14.0-33-generic"
	files := kernelTree(t, release)
	bin := tree{
		"linux-image-" + release:         files.without("lib/").deb(t),
		"linux-modules-" + release:       files.without("boot/").without("rdma_").deb(t),
		"linux-modules-extra-" + release: files.without("boot/").without("builtin").deb(t),
		"apt-cache": []byte(`#!/bin/sh
[ -e lists/updated ] || exit 100
case "$*" in
*Dir::State::Lists*linux-image-generic) echo '  Depends: linux-image-6.8.0-40-generic' ;;
*Dir::State::Lists*-hwe-24.04) printf '  Depends: %s\n' linux-image-` + release + ` linux-modules-extra-` + release + ` linux-firmware ;;
*-` + release + `) printf '  Depends: %s\n' kmod linux-modules-` + release + ` ;;
*) exit 100 ;;
esac`),
		"apt-get": []byte(`#!/bin/sh
for word; do
	case $word in
	update) : >lists/updated; exit 100 ;;
	linux-*) cp "${0%/*}/$word" "${word}_1_amd64.deb" ;;
	esac
done`),
	}.writeTo(t, t.TempDir())
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	var log strings.Builder
	got, err := fetch(t.Context(), t.TempDir(), &log)
	must(t, err)
	if got.Release != release || order(got.Modules) != wantOrder || !strings.Contains(log.String(), "Fetching linux-image-"+release) {
		t.Errorf("got %s with %s, and the log %q", got.Release, order(got.Modules), &log)
	}

	t.Setenv("PATH", t.TempDir())
	if _, err := fetch(t.Context(), t.TempDir(), io.Discard); err == nil || !strings.Contains(err.Error(), "no apt-get") {
		t.Errorf("without apt, got %v", err)
	}
}

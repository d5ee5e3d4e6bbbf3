package kernel

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// recipe changes whenever the same kernel would give other boot files, so that older ones are rebuilt.
const recipe = 1

// prepareLimit bounds fetching and unpacking a kernel, and so also waiting for another process to.
const prepareLimit = 30 * time.Minute

// bootFiles are the parts of a kernel that a guest needs.
type bootFiles struct {
	manifest
	image []byte
}

// manifest is cached beside the image. It is written last, so it also marks its slot as complete.
type manifest struct {
	Recipe    int
	Stamp     string
	ImageSize int64
	Release   string
	Modules   []Module
}

// slot is a cache directory for the boot files from one source.
type slot struct{ dir string }

// open returns the slot's kernel, first filling the slot if it is empty, damaged or has another stamp.
// prepare is given an empty directory that is removed afterwards.
func (s slot) open(ctx context.Context, stamp string, log io.Writer, prepare func(scratch string) (*bootFiles, error)) (*Kernel, error) {
	lock, err := s.lock(ctx, log)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if k, err := s.load(stamp); err == nil {
		return k, nil
	}

	// The name is fixed so that what a killed process left is cleared by the next.
	scratch := filepath.Join(s.dir, "scratch")
	if err := errors.Join(os.RemoveAll(scratch), os.Mkdir(scratch, 0o755)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	files, err := prepare(scratch)
	if err != nil {
		return nil, err
	}
	files.Recipe, files.Stamp, files.ImageSize = recipe, stamp, int64(len(files.image))
	if err := s.store(files, scratch); err != nil {
		return nil, fmt.Errorf("caching the guest's kernel: %w", err)
	}
	return s.load(stamp)
}

func (s slot) lock(ctx context.Context, log io.Writer) (_ io.Closer, err error) {
	if err := os.MkdirAll(s.dir, 0o755); err != nil {
		return nil, fmt.Errorf("cannot cache the guest's kernel (XDG_CACHE_HOME chooses another place): %w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, prepareLimit)
	defer cancel()
	brief, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()

	const poll = 20 * time.Millisecond
	lock := flock.New(filepath.Join(s.dir, "lock"))
	if _, err = lock.TryLockContext(brief, poll); errors.Is(err, context.DeadlineExceeded) {
		fmt.Fprintln(log, "Waiting for another process to prepare the guest's kernel.")
		_, err = lock.TryLockContext(ctx, poll)
	}
	if err != nil {
		return nil, fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	return lock, nil
}

func (s slot) load(stamp string) (*Kernel, error) {
	f, err := os.Open(filepath.Join(s.dir, "manifest"))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var m manifest
	if err := gob.NewDecoder(f).Decode(&m); err != nil {
		return nil, err
	}
	image := filepath.Join(s.dir, "image")
	info, err := os.Stat(image)
	if err != nil {
		return nil, err
	}
	if m.Recipe != recipe || m.Stamp != stamp || m.ImageSize != info.Size() {
		return nil, fmt.Errorf("%s is out of date", s.dir)
	}
	k := &Kernel{Release: m.Release, Modules: m.Modules}
	k.Image, err = os.Open(image)
	return k, err
}

// store replaces files by renaming, so that an image which another process has open stays whole.
func (s slot) store(files *bootFiles, scratch string) error {
	install := func(name string, write func(io.Writer) error) error {
		f, err := os.Create(filepath.Join(scratch, name))
		if err != nil {
			return err
		}
		if err := errors.Join(write(f), f.Sync(), f.Close()); err != nil {
			return err
		}
		return os.Rename(f.Name(), filepath.Join(s.dir, name))
	}
	if err := os.RemoveAll(filepath.Join(s.dir, "manifest")); err != nil {
		return err
	}
	if err := install("image", func(w io.Writer) error { _, err := w.Write(files.image); return err }); err != nil {
		return err
	}
	return install("manifest", func(w io.Writer) error { return gob.NewEncoder(w).Encode(files.manifest) })
}

// stampOf changes when any of the files does.
func stampOf(paths ...string) string {
	var facts []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			facts = fmt.Appendln(facts, path, info.Size(), info.ModTime().UnixNano())
		}
	}
	return digest(string(facts))
}

func digest(s string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(s))) }

// Package safefile writes files so that a failure leaves the earlier one as it was.
package safefile

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// TempPrefix begins the name of a file that is being written. A killed process can leave one.
const TempPrefix = ".rdmactl-"

// Write replaces the file at path, once the new content is whole and on disk.
func Write(path string, content func(io.Writer) error) error { return stage(path, content, os.Rename) }

// Check finds out whether size bytes could be written to path now. It changes nothing.
func Check(path string, size int64) error {
	return stage(path, func(w io.Writer) error {
		_, err := io.CopyN(w, rand.Reader, size) // zeros would take no room where files are compressed
		return err
	}, func(_, _ string) error { return nil })
}

// RemoveLeftovers removes what killed writers left in a directory where nobody writes now.
func RemoveLeftovers(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), TempPrefix) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func stage(path string, content func(io.Writer) error, commit func(temp, target string) error) (err error) {
	defer func() {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err // the temporary file's name would only confuse
		}
		if err != nil {
			err = fmt.Errorf("cannot write %s: %w", path, err)
		}
	}()
	target, mode := path, fs.FileMode(0o666)
	info, err := os.Stat(path)
	if err == nil {
		if target, err = replaceable(path, info); err != nil {
			return err
		}
		mode = info.Mode().Perm()
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	temp, err := os.OpenFile(filepath.Join(filepath.Dir(target), TempPrefix+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	if info != nil {
		_ = temp.Chmod(mode) // the umask applies only to new files; some file systems have no modes
	}
	buffered := bufio.NewWriter(temp)
	if err := errors.Join(content(buffered), buffered.Flush(), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return commit(temp.Name(), target)
}

// replaceable gives the file that path leads to, unless a rename onto it would
// destroy a device or override its permissions.
func replaceable(path string, info fs.FileInfo) (string, error) {
	if !info.Mode().IsRegular() {
		return "", errors.New("it is not a regular file")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return "", err
	}
	file.Close()
	return filepath.EvalSymlinks(path)
}

package kernel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// metaPackages each depend on a distribution's current kernel. The first that is known and recent enough is taken.
var metaPackages = []string{
	"linux-image-6.12-amd64",        // Debian 12
	"linux-image-amd64",             // Debian 13 and later
	"linux-image-generic",           // Ubuntu 25.04 and later
	"linux-image-generic-hwe-24.04", // Ubuntu 24.04
}

// kernelDependency matches, in the output of apt-cache depends, a package with part of one kernel release.
var kernelDependency = regexp.MustCompile(`(?m)^ +Depends: (linux-(?:image|binary|modules|modules-extra)-(\d+\.\d+\S*))$`)

// apt runs the system's apt, with its sources, proxy and signature checks, but changes nothing outside dir.
type apt struct {
	dir     string
	options []string
	log     io.Writer
}

// fetch downloads and unpacks the distribution's kernel, using scratch for the downloads.
func fetch(ctx context.Context, scratch string, log io.Writer) (*bootFiles, error) {
	if _, err := exec.LookPath("apt-get"); err != nil {
		return nil, errors.New("there is no apt-get to fetch one with")
	}
	ctx, cancel := context.WithTimeout(ctx, prepareLimit)
	defer cancel()
	a := &apt{dir: scratch, log: log}
	packages, err := a.download(ctx)
	if err != nil && ctx.Err() == nil {
		// The system's lists may be empty, as in a container, or name a version that the mirror has dropped.
		fmt.Fprintln(log, "Fetching a private copy of apt's package lists, as the system's gave no kernel.")
		updateErr := a.updatePrivately(ctx) // one broken source fails the update, but the others may do
		if packages, err = a.download(ctx); err != nil {
			err = errors.Join(err, updateErr)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("fetching one failed: %w", err)
	}
	c, err := readPackages(ctx, packages...)
	var files *bootFiles
	if err == nil {
		files, err = c.newest(oldestSound)
	}
	if err != nil {
		return nil, fmt.Errorf("the one that apt fetched is of no use: %w", err)
	}
	return files, nil
}

// download returns the paths of the packages that make up one kernel.
func (a *apt) download(ctx context.Context) ([]string, error) {
	names, err := a.choose(ctx)
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(a.log, "Fetching %s with apt-get download, for the guest. It is cached, not installed.\n", strings.Join(names, ", "))
	if _, err := a.run(ctx, "apt-get", append([]string{"download"}, names...)...); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(a.dir)
	var paths []string
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry.Name(), "_")
		if slices.Contains(names, name) {
			paths = append(paths, filepath.Join(a.dir, entry.Name()))
		}
	}
	return paths, err
}

// choose names the packages of one kernel. Ubuntu keeps the modules apart from the image, and in two parts.
func (a *apt) choose(ctx context.Context) ([]string, error) {
	for _, meta := range metaPackages {
		names := []string{meta}
		for i := 0; i < len(names); i++ {
			out, _ := a.run(ctx, "apt-cache", "depends", "--important", names[i]) // fails for an unknown package
			for _, m := range kernelDependency.FindAllStringSubmatch(out, -1) {
				if versionOf(m[2]).compare(oldestSound) >= 0 && !slices.Contains(names, m[1]) {
					names = append(names, m[1])
				}
			}
		}
		if len(names) > 1 {
			return names[1:], nil
		}
	}
	return nil, fmt.Errorf("apt offers no such kernel as any of %s", strings.Join(metaPackages, ", "))
}

// updatePrivately fetches package lists into a directory of our own, which needs no root.
func (a *apt) updatePrivately(ctx context.Context) error {
	lists := filepath.Join(a.dir, "lists")
	if err := os.MkdirAll(filepath.Join(lists, "partial"), 0o755); err != nil {
		return err
	}
	// The system's hooks would refresh or clean its own caches.
	config := filepath.Join(a.dir, "apt.conf")
	const noHooks = "#clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n"
	if err := os.WriteFile(config, []byte(noHooks), 0o644); err != nil {
		return err
	}
	a.options = []string{"-c", config, "-o", "Dir::State::Lists=" + lists, "-o", "Dir::Cache=" + a.dir, "-o", "Acquire::Languages=none"}
	_, err := a.run(ctx, "apt-get", "update")
	return err
}

func (a *apt) run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, slices.Concat(a.options, args)...)
	cmd.Dir = a.dir
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.WaitDelay = time.Second
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}

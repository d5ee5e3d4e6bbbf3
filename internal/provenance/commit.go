// Package provenance finds what a run was made from: the commit of its spec, and its labels.
package provenance

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rdmactl/rdmactl/runner/result"
)

const gitTimeout = 10 * time.Second

// Commit is that of the repository that holds the first of a spec's paths. It is nil, with no
// error, if there is no repository or it has no commit yet.
func Commit(ctx context.Context, paths []string) (*result.Commit, error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	dir, _ := locate(paths[0])
	root := rootOf(dir)
	if root == "" {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	// Other untracked files do not count, or a run's own reports would make the next one dirty.
	status, err := git(ctx, root, "status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no")
	if err != nil {
		return nil, err
	}
	commit := new(result.Commit)
	for line := range strings.Lines(status) {
		if id, found := strings.CutPrefix(line, "# branch.oid "); found {
			commit.ID = strings.TrimSpace(id)
		}
		commit.Dirty = commit.Dirty || !strings.HasPrefix(line, "#")
	}
	if commit.ID == "" || commit.ID == "(initial)" {
		return nil, nil
	}
	for _, path := range paths {
		dir, files := locate(path)
		if commit.Dirty || rootOf(dir) != root {
			continue
		}
		untracked, err := git(ctx, dir, append([]string{"ls-files", "--others", "--"}, files...)...)
		if err != nil {
			return nil, err
		}
		commit.Dirty = untracked != ""
	}
	return commit, nil
}

// locate gives the directory of one of a spec's paths, and Git's patterns for the spec's files in it.
func locate(path string) (dir string, files []string) {
	depth := ""
	if filepath.Base(path) == "..." {
		path, depth = filepath.Dir(path), "**/"
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return path, []string{":(glob)" + depth + "*.hcl", ":(glob)" + depth + "*.hcl.json"}
	}
	return filepath.Dir(path), []string{":(literal)" + filepath.Base(path)}
}

// rootOf is the top of the work tree that holds a directory, or empty. Without one there is no need of Git.
func rootOf(dir string) string {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	for below := ""; err == nil && dir != below; below, dir = dir, filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
	}
	return ""
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"--no-optional-locks", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir, cmd.WaitDelay = dir, time.Second
	// In a hook of Git's, these name the hook's repository, which need not be the spec's.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"}, name)
	})
	out, err := cmd.Output()
	var exit *exec.ExitError
	switch {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return "", fmt.Errorf("git took more than %v", gitTimeout)
	case errors.As(err, &exit) && len(exit.Stderr) > 0:
		reason, _, _ := strings.Cut(string(exit.Stderr), "\n")
		return "", fmt.Errorf("git said %q", reason)
	}
	return string(out), err
}

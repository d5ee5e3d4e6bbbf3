package lab

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"sync"
)

const (
	sumsFile      = "SHA256SUMS"
	largestAgent  = 1 << 30
	archivedAgent = "rdmactl"
)

// sumLine is a line of sha256sum's for an archive that has an agent.
var sumLine = regexp.MustCompile(`(?m)^([[:xdigit:]]{64}) [ *]([^/\s]+-linux-(\w+)\.tar\.gz)\s*$`)

// archivePlatforms gives Go's name for a processor what uname -sm prints.
var archivePlatforms = map[string]string{"amd64": "Linux x86_64", "arm64": "Linux aarch64"}

// archiveSet is a directory of the archives that `make dist` builds. An archive is
// read when the first machine needs it, so the others need not be there.
type archiveSet struct {
	dir    string
	agents map[string]func() (*binary, error) // by platform
}

func readArchiveSet(dir string) (*archiveSet, error) {
	sums, err := os.ReadFile(filepath.Join(dir, sumsFile))
	if err != nil {
		return nil, fmt.Errorf("agent_binary: a directory must hold rdmactl's archives and their %s: %w", sumsFile, err)
	}
	set := &archiveSet{dir: dir, agents: map[string]func() (*binary, error){}}
	for _, line := range sumLine.FindAllStringSubmatch(string(sums), -1) {
		sum, file, platform := line[1], filepath.Join(dir, line[2]), archivePlatforms[line[3]]
		if set.agents[platform] != nil && platform != "" {
			return nil, fmt.Errorf("agent_binary: the %s in %s lists two archives for %s", sumsFile, dir, platform)
		}
		set.agents[platform] = sync.OnceValues(func() (*binary, error) { return readArchive(file, sum) })
	}
	return set, nil
}

func (s *archiveSet) choose(ask func() (string, error)) (*binary, error) {
	platform, err := ask()
	if err != nil {
		return nil, err
	}
	if read := s.agents[platform]; read != nil && platform != "" {
		return read()
	}
	return nil, fmt.Errorf("the machine is %s, and the %s in %s lists no archive for that", platform, sumsFile, s.dir)
}

func readArchive(file, wantSum string) (*binary, error) {
	packed, err := os.ReadFile(file)
	if err != nil {
		return nil, fmt.Errorf("the machine needs an archive that cannot be read: %w", err)
	}
	if sum := sha256.Sum256(packed); hex.EncodeToString(sum[:]) != wantSum {
		return nil, fmt.Errorf("%s is damaged or cut short: its SHA-256 is not the one in %s", file, sumsFile)
	}
	content, err := unpackAgent(packed)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return newBinary(file, content)
}

func unpackAgent(packed []byte) ([]byte, error) {
	plain, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	for files := tar.NewReader(plain); ; {
		switch header, err := files.Next(); {
		case errors.Is(err, io.EOF):
			return nil, fmt.Errorf("it holds no file named %s", archivedAgent)
		case err != nil:
			return nil, err
		case header.Size > largestAgent:
			return nil, fmt.Errorf("%s is larger than 1 GiB", header.Name)
		case header.Typeflag == tar.TypeReg && path.Base(header.Name) == archivedAgent:
			return io.ReadAll(files)
		}
	}
}

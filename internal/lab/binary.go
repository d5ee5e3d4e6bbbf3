package lab

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rdmactl/rdmactl/internal/agentarg"
	"github.com/rdmactl/rdmactl/internal/plan"
)

// binary is an executable to ship. It is kept in memory, so that a rebuild in the
// middle of a run changes nothing.
type binary struct {
	path    string // absolute
	content []byte
	sum     string
	machine elf.Machine
}

// architectures are the machines that agents are built for, as uname names them.
var architectures = map[elf.Machine]string{
	elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64", elf.EM_PPC64: "ppc64le",
	elf.EM_RISCV: "riscv64", elf.EM_S390: "s390x", elf.EM_LOONGARCH: "loongarch64",
}

// agentSource has the executable for a machine.
type agentSource interface {
	// choose may ask for what uname -sm prints on the machine.
	choose(platform func() (string, error)) (*binary, error)
}

func (b *binary) choose(func() (string, error)) (*binary, error) { return b, nil }

// readBinaries reads those that a plan's hosts need, by their agent_binary.
func readBinaries(p *plan.Plan) (map[string]agentSource, error) {
	binaries := map[string]agentSource{}
	for i := range p.Hosts {
		launch := &p.Hosts[i].Launch
		if binaries[launch.AgentBinary] != nil || launch.AgentPath != "" || agentarg.Ends(launch.Command) {
			continue
		}
		b, err := readAgentSource(launch.AgentBinary)
		if err != nil {
			return nil, err
		}
		binaries[launch.AgentBinary] = b
	}
	return binaries, nil
}

func readAgentSource(path string) (agentSource, error) {
	if isDirectory(path) {
		return readArchiveSet(path)
	}
	return readBinary(path)
}

func isDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readBinary reads a file, or this program if the path is empty.
func readBinary(path string) (*binary, error) {
	if path == "" {
		if runtime.GOOS != "linux" {
			return nil, withLines(fmt.Errorf("this executable is for %s, and agents run on Linux", runtime.GOOS), anotherBinary)
		}
		path = "/proc/self/exe"
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading the agent's executable: %w", err)
	}
	return newBinary(path, content)
}

func newBinary(path string, content []byte) (*binary, error) {
	header, err := elf.NewFile(bytes.NewReader(content))
	if err != nil {
		return nil, fmt.Errorf("agent_binary: %s is not a Linux executable: %w", path, err)
	}
	// Neither can fail for a file that is still there, and only then is the path of use.
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	sum := sha256.Sum256(content)
	return &binary{path: path, content: content, sum: hex.EncodeToString(sum[:]), machine: header.Machine}, nil
}

// runsOn checks the binary against what uname -sm printed.
func (b *binary) runsOn(platform string) error {
	system, machine, _ := strings.Cut(platform, " ")
	built, known := architectures[b.machine]
	if system == "Linux" && (!known || machine == built) {
		return nil
	}
	return withLines(fmt.Errorf("the agent's executable is for Linux %s, and the machine is %s", built, platform), anotherBinary)
}

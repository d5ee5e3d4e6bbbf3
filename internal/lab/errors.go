package lab

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/rdmactl/rdmactl/internal/plan"
)

// HostErrors joins the errors of a plan's hosts, and says once what several say alike.
func HostErrors(p *plan.Plan, errs []error) error {
	const mostNames = 4
	var distinct []error
	hosts := map[string][]string{}
	for i, err := range errs {
		if err == nil {
			continue
		}
		if hosts[err.Error()] == nil {
			distinct = append(distinct, err)
		}
		hosts[err.Error()] = append(hosts[err.Error()], p.Hosts[i].Name)
	}
	for i, err := range distinct {
		names := hosts[err.Error()]
		who := strings.Join(names[:min(len(names), mostNames)], ", ")
		if len(names) > mostNames {
			who += fmt.Sprintf(" and %d more", len(names)-mostNames)
		}
		distinct[i] = fmt.Errorf("%s: %w", who, err)
	}
	return errors.Join(distinct...)
}

// withLines adds to an error those of the lines that are not empty.
func withLines(err error, lines ...string) error {
	for _, line := range lines {
		if line != "" {
			err = fmt.Errorf("%w\n%s", err, line)
		}
	}
	return err
}

const anotherBinary = "Get a directory of the archives that `make dist` builds, which run on amd64 and arm64 with glibc 2.28 or later, " +
	"and name it with agent_binary. Or name one that is installed there with agent_path."

// knownComplaints are what ssh, a shell or the dynamic linker says when an agent cannot start.
var knownComplaints = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`Permission denied \(\w`), `The machine accepted none of ssh's keys, and rdmactl asks for no password. Load the key into ssh-agent, or name it in ~/.ssh/config or with args = ["-i", "FILE"].`},
	{regexp.MustCompile(`Host key verification failed`), "ssh does not trust the machine's host key. Check the key by logging in once yourself."},
	{regexp.MustCompile(`GLIBC_[\d.]+' not found`), "The executable needs a newer glibc than is there. " + anotherBinary},
	{regexp.MustCompile(`(?i)exec format error`), "The executable is for another architecture. " + anotherBinary},
	{regexp.MustCompile(`(?i)(/agent-[0-9a-f]{64}|` + mountedAgent + `)\b.*(not found|no such file)|error while loading shared libraries`), "The executable's dynamic linker or C library is not there. " + anotherBinary},
	{regexp.MustCompile(`/agent-[0-9a-f]{64}: Permission denied`), "The cache is on a file system that runs no programs. Name another directory with cache_dir."},
}

// adviceOn says what to do about the last words of an agent that did not start.
func adviceOn(words string) string {
	for _, known := range knownComplaints {
		if known.pattern.MatchString(words) {
			return known.advice
		}
	}
	return ""
}

const tailHalf = 2048

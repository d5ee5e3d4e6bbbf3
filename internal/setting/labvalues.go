package setting

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/hostlist"
)

func subnet(v cty.Value) (netip.Prefix, error) {
	prefix, err := netip.ParsePrefix(strings.TrimSpace(hcleval.Describe(v)))
	if err != nil {
		return prefix, hcleval.Expected(`a subnet such as "192.0.2.0/24"`, v)
	}
	return prefix.Masked(), nil
}

// deviceName parses the name of a device, which a colon and a port may follow.
func deviceName(v cty.Value) (string, error) {
	text, err := hcleval.NonEmptyText(v)
	if _, port := SplitDevice(text); err == nil && port == 0 && strings.ContainsAny(text, ":,") {
		err = hcleval.Expected(`one device, such as "mlx5_0", or "mlx5_0:1" with a port from 1 to 255`, v)
	}
	return text, err
}

// SplitDevice parts "mlx5_0:1". The port is 0 if the text names none.
func SplitDevice(text string) (device string, port int) {
	device, digits, _ := strings.Cut(text, ":")
	if number, err := strconv.ParseUint(digits, 10, 8); err == nil && number > 0 && device != "" {
		return device, int(number)
	}
	return text, 0
}

// partitionKey takes text, since HCL has no hexadecimal numbers.
var partitionKey = Type[uint16]{
	Name: "text", Show: func(key uint16) string { return fmt.Sprintf("%#04x", key) },
	Parse: func(v cty.Value) (uint16, error) {
		const partition = 0x7fff
		digits, isHex := strings.CutPrefix(strings.ToLower(hcleval.Describe(v)), "0x")
		key, err := strconv.ParseUint(digits, 16, 16)
		if !isHex || err != nil || key&partition == 0 {
			return 0, hcleval.Expected(`a P_Key in hexadecimal, such as "0x8001"`, v)
		}
		return uint16(key), nil
	},
}

func cpuList(v cty.Value) ([]int, error) {
	cpus, err := hcleval.ListOf(hcleval.Integer(0, 8191))(v)
	if cpu, found := hcleval.FirstRepeat(cpus); found {
		err = fmt.Errorf("CPU %d is named twice", cpu)
	}
	return cpus, err
}

// remotePath parses a path on a host's machine, which no shell expands.
func remotePath(v cty.Value) (string, error) {
	path, err := hcleval.NonEmptyText(v)
	switch {
	case strings.HasPrefix(path, "~"):
		err = errors.New("~ is not expanded: write the whole path")
	case strings.HasPrefix(path, "-"):
		err = errors.New("it would be taken for an option: start it with / or ./")
	}
	return path, err
}

// NodeName refuses what Slurm would read as a range of nodes, or as a file of them.
func NodeName(v cty.Value) (string, error) {
	name, err := machineName(v)
	if err != nil || strings.ContainsAny(name, "[]/@") {
		err = hcleval.Expected(`the name of one node, such as "node1"`, v)
	}
	return name, err
}

// operand parses one word that no command can take for an option.
func operand(what string) hcleval.Parser[string] {
	return func(v cty.Value) (string, error) {
		s, err := hcleval.NonEmptyText(v)
		if err == nil && (s[0] == '-' || strings.ContainsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })) {
			err = hcleval.Expected(what, v)
		}
		return s, err
	}
}

// machineName is strict because ssh may hand a name to a shell, in a ProxyCommand.
func machineName(v cty.Value) (string, error) {
	const what = `a machine such as "node1" or "admin@node2"`
	s, err := operand(what)(v)
	if err == nil && strings.ContainsAny(s, "'\"`$\\;&|<>(){}*?!#,") {
		err = hcleval.Expected(what, v)
	}
	return s, err
}

var bracketedIPv6 = regexp.MustCompile(`\[[^\]]*:`)

// machineList parses one or more machines, and expands Slurm's ranges among them.
func machineList(v cty.Value) (machines []string, err error) {
	entries, err := hcleval.OneOrMore(hcleval.NonEmptyText)(v)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		names := []string{entry}
		if !bracketedIPv6.MatchString(entry) {
			if names, err = hostlist.Expand(entry); err != nil {
				return nil, err
			}
		}
		if machines = append(machines, names...); len(machines) > hostlist.MaxNames {
			return nil, hostlist.ErrTooMany
		}
	}
	for _, machine := range machines {
		if _, err := machineName(cty.StringVal(machine)); err != nil {
			return nil, err
		}
	}
	return machines, nil
}

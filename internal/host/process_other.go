//go:build !linux

package host

import (
	"errors"

	"github.com/rdmactl/rdmactl/internal/fault"
)

var errNotLinux = errors.New("real agents run only on Linux")

func (p *process) drive(*poller) (driver, error)              { return nil, errNotLinux }
func (p *process) Impair(fault.Place, fault.Impairment) error { return errNotLinux }

func (p *process) Impaired(fault.Place, fault.Impairment) (uint64, error) { return 0, errNotLinux }

func runNear(_ []int, f func()) { f() }

//go:build !linux

package agent

import "errors"

var errNotLinux = errors.New("real agents run only on Linux")

func (p *process) drive(*poller, int) (driver, error) { return nil, errNotLinux }
func (p *process) impair(impairment) error            { return errNotLinux }

package lab

import (
	"context"
	"sync"
)

// Inspect is Hosts for a lab that may be broken: it gives each host's own error.
func Inspect(ctx context.Context, l Lab, seed uint64) ([]Host, []error, error) {
	processes, isReal := l.(*realLab)
	if !isReal {
		hosts, err := l.Hosts(ctx, seed)
		return hosts, make([]error, len(hosts)), err
	}
	hosts := make([]Host, len(processes.agents))
	errs := l.Each(func(i int) error {
		err := processes.start(ctx, i)
		if err == nil {
			hosts[i] = processes.agents[i].host
		}
		return err
	})
	return hosts, errs, ctx.Err()
}

// Part is some of a lab's hosts, numbered from 0, for a run that is given them.
// Parts with no host in common can be used at once from within the lab's Each.
func Part(l Lab, hosts ...int) Lab { return part{l, hosts} }

type part struct {
	Lab
	hosts []int
}

func (p part) Discard(host int) string { return p.Lab.Discard(p.hosts[host]) }

func (p part) Each(f func(host int) error) []error {
	errs := make([]error, len(p.hosts))
	_, concurrent := p.Lab.(*realLab)
	var wg sync.WaitGroup
	for i := range errs {
		if call := func() { errs[i] = f(i) }; concurrent {
			wg.Go(call)
		} else {
			call()
		}
	}
	wg.Wait()
	return errs
}

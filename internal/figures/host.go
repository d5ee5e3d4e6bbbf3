package figures

import (
	"slices"

	"github.com/rdmactl/rdmactl/internal/counters"
	"github.com/rdmactl/rdmactl/internal/evidence"
	"github.com/rdmactl/rdmactl/internal/layout"
	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/internal/traffic"
	"github.com/rdmactl/rdmactl/msgr/verbs"
	"github.com/rdmactl/rdmactl/runner/result"
)

// hostFigures is nil if the host's agent was lost.
func hostFigures(r *evidence.Run, host int) *result.Host {
	report := r.Reports[host]
	if report == nil {
		return nil
	}
	rails := make([]result.Rail, len(r.Devices[host]))
	for rail := range rails {
		rails[rail] = railFigures(r, plan.NIC{Host: host, Rail: rail})
	}
	h := &result.Host{
		Kernel: report.Sample.Kernel, Device: rails[0].Device, Port: rails[0].Port, Address: rails[0].Address,
		Labels:      r.Plan.Hosts[host].Labels,
		Counters:    counters.Total(report.Counters),
		RNREvents:   counted(counters.RNREvents, report.Counters...),
		Retransmits: counted(counters.Retransmits, report.Counters...),
		PauseFrames: counted(counters.PauseFrames, report.Counters...),
	}
	if len(rails) > 1 {
		h.Rails = rails
	}
	if before, after := r.First[host].CPU, r.AtEnd[host].CPU; before != nil && after != nil {
		h.CPUNS, h.LongestPauseNS = new(int64(*after-*before)), new(int64(report.Sample.LongestPause))
	}
	return h
}

func railFigures(r *evidence.Run, nic plan.NIC) result.Rail {
	device, own := &r.Devices[nic.Host][nic.Rail], r.Reports[nic.Host].Counters[nic.Rail]
	address, parts := r.ProgramAddress(nic), r.Jobs[nic.Host].Traffic
	if at := slices.IndexFunc(parts, func(p traffic.Part) bool { return p.Rail == nic.Rail }); at >= 0 {
		address = parts[at].Connections[0].Path.Local
	}
	return result.Rail{
		Name: plan.NICName(r.Plan, nic), Device: device.Name, Port: device.Port, Address: address.String(), Counters: own,
		RNREvents: counted(counters.RNREvents, own), Retransmits: counted(counters.Retransmits, own), PauseFrames: counted(counters.PauseFrames, own),
	}
}

// counted is nil unless every device keeps the count, since a part must not pass for the whole.
func counted(count func(verbs.Counters) (uint64, bool), devices ...verbs.Counters) *uint64 {
	var total uint64
	for _, own := range devices {
		value, kept := count(own)
		if !kept {
			return nil
		}
		total += value
	}
	return &total
}

// railOf is nil at a host with one NIC.
func railOf(r *evidence.Run, e layout.EndRef) *int {
	if len(r.Devices[e.Host]) == 1 {
		return nil
	}
	return new(e.Rail)
}

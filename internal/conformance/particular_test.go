package conformance

import (
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// ofSimulatorAndSoftRoCE are not for selftest. They read Soft-RoCE's counters or addresses,
// need two devices, or try rdmactl's own checks.
var ofSimulatorAndSoftRoCE = []Experiment{
	{"Counters of a send of ten packets", func(r *rig) string {
		a, b := r.pair()
		atA, atB := a.count(), b.count()
		b.receive(1, 10*kib)
		a.post(a.message(10 * kib))
		a.sent(1)
		r.await("the send and its acknowledgement to be counted", func() bool { return atA("rdma_sends") == 1 && atB("sent_pkts") > 0 && atA("rcvd_pkts") > 0 })
		return say(min(atA("sent_pkts"), atB("rcvd_pkts"), 10), atB("rdma_recvs"), atA("rdma_recvs")+atB("rdma_sends")+atA("rcvd_rnr_err")+atB("send_rnr_err"))
	}},
	{"Counters of RNR retry 3", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.RNRRetry = 3 })
		atA, atB := a.count(), b.count()
		a.post(a.message(8))
		return say(a.sent(1), atA("rcvd_rnr_err"), atA("retry_rnr_exceeded_err"), min(atB("send_rnr_err"), 4), atA("send_rnr_err")+atB("rcvd_rnr_err"))
	}},
	{"Counters of RNR retry 7, at an empty SRQ", func(r *rig) string {
		s := r.newShared()
		atA, atB := s.senders[0].count(), s.receivers[0].count()
		s.senders[0].post(s.senders[0].message(8))
		r.await("more refusals than any count allows", func() bool { return min(atA("rcvd_rnr_err"), atB("send_rnr_err")) > 16 })
		s.supply(0)
		return say(s.senders[0].sent(1))
	}},
	{"Counters of six retries", func(r *rig) string {
		a, b := r.pair(func(p *verbs.Path) { p.AckTimeout = 14 })
		atA, atB := a.count(), b.count()
		b.vanish()
		a.post(a.message(8))
		a.sent(1)
		retries := atA("completer_retry_err") // rxe does not count one that it had no time to send
		return say(retries > 0 && retries <= 6, atA("retry_exceeded_err"), atB("completer_retry_err"))
	}},
	{"Counters of packets from the past and the future", func(r *rig) string {
		past, b := r.pair(func(p *verbs.Path) { p.SendPSN-- })
		future, _ := r.pair(func(p *verbs.Path) { p.SendPSN, p.AckTimeout = 100, 10 })
		atB := b.count()
		past.post(past.message(1))
		future.post(future.message(1))
		r.await("both to be counted", func() bool { return atB("duplicate_request") > 0 && atB("out_of_seq_request") == 1 })
		return say(past.sent(1), future.sent(1))
	}},
	{"The port", func(r *rig) string {
		info := r.Devices[0].Info()
		return say(info.Port, info.InfiniBand, info.MTU, info.Addresses[0].GID, info.Addresses[0].IP,
			min(info.MaxQueueDepth, info.MaxCQDepth, info.MaxSRQDepth, info.MaxSGE, info.MaxRdAtomic, 16))
	}},
	{"A new region", func(r *rig) string {
		bytes := r.newRegion(0, 5000, verbs.LocalOnly).Bytes
		return say(len(bytes), holds(bytes))
	}},
	{"Sizes beyond the limits", func(r *rig) string {
		a, b := r.newEnd(0), r.newEnd(1)
		device, info, path := a.device, a.device.Info(), a.pathTo(b)
		deep, wide := a.config, a.config
		deep.SendDepth, wide.MaxSGE, path.MTU = info.MaxQueueDepth+1, info.MaxSGE+1, 1500
		return say(made(device.Register(0, verbs.LocalOnly)), made(device.CreateCQ(info.MaxCQDepth+1)), made(device.CreateSRQ(info.MaxSRQDepth+1)),
			made(device.CreateQP(deep)), made(device.CreateQP(wide)), strings.Contains(fmt.Sprint(a.Connect(path)), "MTU"))
	}},
	{"A receive on a queue pair that has an SRQ, and closing what is in use", func(r *rig) string {
		s := r.newShared()
		b := s.receivers[0]
		_, err := b.PostRecv(make([]verbs.RecvRequest, 1))
		return say(strings.Contains(fmt.Sprint(err), "shared queue"), refusal(s.srq.Close()), refusal(b.config.SendCQ.Close()), refusal(b.device.Close()))
	}},
}

func made[T any](_ T, err error) string { return refusal(err) }

// count returns a function that gives a counter's rise from now.
func (e *end) count() func(name string) uint64 {
	before := must(e.device.Counters())
	return func(name string) uint64 {
		if _, counted := before[name]; !counted {
			check(fmt.Errorf("there is no counter %s", name))
		}
		return must(e.device.Counters())[name] - before[name]
	}
}

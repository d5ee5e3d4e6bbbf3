package messenger

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// narratedDevice tells what an endpoint with one connection posts and polls. The
// endpoint's own journal would not do: it is short, and omits the grants on data.
type narratedDevice struct {
	verbs.Device
	narrator
	sendsCompleted uint32
}

func (d *narratedDevice) CreateCQ(depth int) (verbs.CQ, error) {
	cq, err := d.Device.CreateCQ(depth)
	return narratedCQ{cq, d}, err
}

func (d *narratedDevice) CreateQP(config verbs.QPConfig) (verbs.QP, error) {
	config.SendCQ, config.RecvCQ = config.SendCQ.(narratedCQ).CQ, config.RecvCQ.(narratedCQ).CQ
	qp, err := d.Device.CreateQP(config)
	return narratedQP{qp, d}, err
}

type narratedQP struct {
	verbs.QP
	device *narratedDevice
}

func (q narratedQP) PostSend(requests []verbs.SendRequest) (int, error) {
	n, err := q.QP.PostSend(requests)
	for _, r := range requests[:n] {
		var length uint32
		for _, piece := range r.Gather {
			length += piece.Length
		}
		event := "sends " + describeSend(length, r.Imm)
		if r.Op == verbs.OpWriteImm {
			event = "writes " + describeSend(length, r.Imm)
		}
		if r.Signal {
			event += ", signalled"
		}
		q.device.tell(event)
	}
	return n, err
}

func (q narratedQP) PostRecv(requests []verbs.RecvRequest) (int, error) {
	n, err := q.QP.PostRecv(requests)
	q.device.tell("posts " + counted(n, "receive"))
	return n, err
}

type narratedCQ struct {
	verbs.CQ
	device *narratedDevice
}

func (q narratedCQ) Poll(dst []verbs.Completion) (int, error) {
	n, err := q.CQ.Poll(dst)
	d := q.device
	for _, wc := range dst[:n] {
		switch {
		case wc.Status != verbs.Success:
			d.tell(fmt.Sprintf("polls %v", wc.Status))
		case wc.ID&idSend != 0:
			completed := uint32(wc.ID) + 1
			d.tell("polls a completion for " + counted(int(completed-d.sendsCompleted), "send"))
			d.sendsCompleted = completed
		default:
			d.tell("gets " + describeSend(wc.Length, wc.Imm))
		}
	}
	return n, err
}

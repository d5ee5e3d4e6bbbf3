package trace

import (
	"fmt"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// verb says how a call's records are to be read.
type verb uint8

const (
	control verb = iota
	postSend
	postDatagram
	postRecv
	postSRQRecv
	pollCQ
	armCQ
	takeCQEvent
	emptyPolls
	missedCQEvents
	missedAsyncEvents
)

func (l *Log) appendCall(dst []byte, host string, position uint64) []byte {
	c := &l.slot(position).call
	dst = c.appendTo(fmt.Appendf(dst, "%d %s ", c.at.Nanoseconds(), host))
	for n := range uint64(c.items) {
		i := &l.slot(position + 1 + n).item
		if !i.isPiece {
			dst = fmt.Appendf(dst, "\n%d %s   ", c.at.Nanoseconds(), host)
		}
		dst = i.appendTo(dst, c.verb)
	}
	return append(dst, '\n')
}

func (c *call) appendTo(dst []byte) []byte {
	switch c.verb {
	case control:
		dst = append(dst, c.text...)
	case postSend, postDatagram:
		dst = fmt.Appendf(dst, "ibv_post_send qp=%d requests=%d -> accepted=%d", c.object, c.asked, c.result)
	case postRecv:
		dst = fmt.Appendf(dst, "ibv_post_recv qp=%d requests=%d -> accepted=%d", c.object, c.asked, c.result)
	case postSRQRecv:
		dst = fmt.Appendf(dst, "ibv_post_srq_recv srq=%d requests=%d -> accepted=%d", c.object, c.asked, c.result)
	case pollCQ:
		dst = fmt.Appendf(dst, "ibv_poll_cq cq=%d max=%d -> completions=%d", c.object, c.asked, c.result)
	case armCQ:
		dst = fmt.Appendf(dst, "ibv_req_notify_cq cq=%d ->%s", c.object, outcome(c.err, "ok"))
	case takeCQEvent:
		dst = fmt.Appendf(dst, "ibv_get_cq_event cq=%d -> event", c.object)
	case emptyPolls:
		dst = fmt.Appendf(dst, "ibv_poll_cq cq=%d -> empty times=%d", c.object, c.result)
	case missedCQEvents:
		dst = fmt.Appendf(dst, "ibv_get_cq_event cq=%d -> none times=%d", c.object, c.result)
	case missedAsyncEvents:
		dst = fmt.Appendf(dst, "ibv_get_async_event -> none times=%d", c.result)
	}
	if c.err != nil {
		dst = fmt.Appendf(dst, " error=%q", c.err)
	}
	return dst
}

// outcome is what follows the arrow, unless an error does.
func outcome(err error, format string, args ...any) string {
	if err != nil {
		return ""
	}
	return " " + fmt.Sprintf(format, args...)
}

func (i *item) appendTo(dst []byte, of verb) []byte {
	switch {
	case i.isPiece:
		return i.appendPiece(dst)
	case of == pollCQ:
		return i.appendCompletion(dst)
	case of == postSend || of == postDatagram:
		return i.appendSend(dst, of)
	}
	dst = fmt.Appendf(dst, "wr id=%#x", i.id)
	if i.length == 0 {
		return dst
	}
	return i.appendPiece(dst)
}

func (i *item) appendPiece(dst []byte) []byte {
	return fmt.Appendf(dst, " sge={addr=%#x length=%d lkey=%#x}", i.addr, i.length, i.key)
}

func (i *item) appendSend(dst []byte, of verb) []byte {
	op := verbs.Opcode(i.code)
	dst = fmt.Appendf(dst, "wr id=%#x op=%s", i.id, op)
	if i.signal {
		dst = append(dst, " signaled"...)
	}
	if i.inline {
		dst = append(dst, " inline"...)
	}
	if op == verbs.OpSendImm || op == verbs.OpWriteImm {
		dst = i.appendImmediate(dst)
	}
	if op == verbs.OpFetchAdd {
		dst = fmt.Appendf(dst, " add=%d", i.length)
	}
	if op == verbs.OpCompareSwap {
		dst = fmt.Appendf(dst, " compare=%#x swap=%#x", i.compare, i.swap)
	}
	switch {
	case of == postDatagram:
		return fmt.Appendf(dst, " ah=%d remote_qpn=%d", i.key, i.qp)
	case op != verbs.OpSend && op != verbs.OpSendImm:
		return fmt.Appendf(dst, " remote_addr=%#x rkey=%#x", i.addr, i.key)
	}
	return dst
}

// appendCompletion shows only the fields that the contract defines.
func (i *item) appendCompletion(dst []byte) []byte {
	status := verbs.Status(i.status)
	dst = fmt.Appendf(dst, "wc id=%#x qp=%d status=%s", i.id, i.qp, status)
	if status != verbs.Success {
		return fmt.Appendf(dst, " vendor_err=%#x", i.key)
	}
	switch kind := verbs.CompletionKind(i.code); kind {
	case verbs.Sent:
		return append(dst, " op=SEND"...)
	case verbs.Written:
		return append(dst, " op=RDMA_WRITE"...)
	case verbs.Read:
		return append(dst, " op=RDMA_READ"...)
	case verbs.Swapped:
		return append(dst, " op=COMP_SWAP"...)
	case verbs.FetchAdded:
		return append(dst, " op=FETCH_ADD"...)
	case verbs.Received:
		dst = append(dst, " op=RECV"...)
	case verbs.WriteArrived:
		dst = append(dst, " op=RECV_RDMA_WITH_IMM"...)
	default:
		return fmt.Appendf(dst, " op=%d", uint8(kind))
	}
	dst = fmt.Appendf(dst, " byte_len=%d", i.length)
	if i.hasImm {
		return i.appendImmediate(dst)
	}
	return dst
}

func (i *item) appendImmediate(dst []byte) []byte {
	return fmt.Appendf(dst, " imm=%02x:%02x:%02x:%02x", i.imm[0], i.imm[1], i.imm[2], i.imm[3])
}

func describeRoute(r verbs.Route) string {
	text := fmt.Sprintf("local=%q gid_index=%d peer=%q traffic_class=%d sl=%d", r.Local, r.Local.GIDIndex, r.Peer, r.TrafficClass, r.ServiceLevel)
	if r.FlowLabel != 0 {
		text += fmt.Sprintf(" flow_label=%d", r.FlowLabel)
	}
	return text
}

func describePath(p verbs.Path) string {
	return fmt.Sprintf("%s dest_qp_num=%d sq_psn=%d rq_psn=%d mtu=%d timeout=%d retry_cnt=%d rnr_retry=%d min_rnr_timer=%d max_rd_atomic=%d max_dest_rd_atomic=%d",
		describeRoute(p.Route), p.PeerQP, p.SendPSN, p.RecvPSN, p.MTU, p.AckTimeout, p.Retry, p.RNRRetry, p.RNRDelay, p.MaxRdAtomic, p.PeerRdAtomic)
}

func describeSizes(sends, receives, pieces, inline int) string {
	return fmt.Sprintf("max_send_wr=%d max_recv_wr=%d max_send_sge=%d max_inline_data=%d", sends, receives, pieces, inline)
}

func stateName(state verbs.QPState) string {
	switch state {
	case verbs.StateInit:
		return "INIT"
	case verbs.StateReady:
		return "RTS"
	case verbs.StateError:
		return "ERR"
	default:
		return fmt.Sprint(uint8(state))
	}
}

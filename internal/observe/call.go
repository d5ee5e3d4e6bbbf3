package observe

import "slices"

// Call is a verb that the library sees.
type Call uint8

// The calls that other code tells apart. The order is that of c/ledger.h.
const (
	PostSend     Call = 10
	PollCQ       Call = 13
	lastFailable Call = 14
	GetCQEvent   Call = 15

	calls = len(callNames)
)

var callNames = [...]string{
	"", "ibv_open_device", "ibv_alloc_pd", "ibv_reg_mr", "ibv_create_comp_channel", "ibv_create_cq", "ibv_create_srq",
	"ibv_create_qp", "ibv_create_ah", "ibv_modify_qp", "ibv_post_send", "ibv_post_recv", "ibv_post_srq_recv", "ibv_poll_cq",
	"ibv_req_notify_cq", "ibv_get_cq_event", "ibv_dereg_mr", "ibv_destroy_qp", "ibv_destroy_cq", "ibv_destroy_srq",
}

func (c Call) String() string {
	if int(c) >= calls {
		return "an unknown call"
	}
	return callNames[c]
}

// Failable names the calls that can be made to fail.
func Failable() []string { return slices.Clone(callNames[1 : lastFailable+1]) }

// CallNamed is 0 for a name that is not a call's.
func CallNamed(name string) Call { return Call(max(0, slices.Index(callNames[:], name))) }

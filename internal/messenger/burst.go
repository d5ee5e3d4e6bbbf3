package messenger

import "github.com/rdmactl/rdmactl/msgr/verbs"

// burster posts copies of one request. A QP that is one does so without translating
// them each time. A wrapper that embeds a QP is not one, so it sees every post.
type burster interface {
	// SetBurst says what to post: lists of length copies of a request.
	SetBurst(request *verbs.SendRequest, length int) error
	// PostBursts posts count requests, in a call for each list. It signals the last of each, and
	// adds the number of requests before that one to the low half of id for its ID.
	PostBursts(id uint64, count int) error
}

func bursterOf(qp verbs.QP) burster {
	if own, ok := qp.(burster); ok {
		return own
	}
	return &plainBurster{qp: qp}
}

// plainBurster is a burster on any QP.
type plainBurster struct {
	qp   verbs.QP
	list []verbs.SendRequest
}

func (p *plainBurster) SetBurst(request *verbs.SendRequest, length int) error {
	p.list = p.list[:0]
	for range length {
		p.list = append(p.list, *request)
	}
	return nil
}

func (p *plainBurster) PostBursts(id uint64, count int) error {
	for posted := 0; posted < count; {
		list := p.list[:min(len(p.list), count-posted)]
		posted += len(list)
		last := &list[len(list)-1]
		last.ID, last.Signal = id>>idLinkShift<<idLinkShift|uint64(uint32(id)+uint32(posted-1)), true
		_, err := p.qp.PostSend(list)
		if last.Signal = false; err != nil {
			return err
		}
	}
	return nil
}

// standsFor reports whether a completion says all that an earlier one does: both are
// of successful sends on one link, which complete in order.
func standsFor(later, earlier *verbs.Completion) bool {
	return later.ID>>idLinkShift == earlier.ID>>idLinkShift && later.ID&idSend != 0 &&
		later.Status == verbs.Success && earlier.Status == verbs.Success
}

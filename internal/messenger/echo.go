package messenger

import "github.com/rdmactl/rdmactl/msgr/verbs"

// Echoer is a bare link that can answer a send by itself, as perftest does.
type Echoer interface {
	// Echo lets the link answer with the request that it posted last, whenever a send of the
	// same length arrives and no timer is due. A nil listener forbids that.
	Echo(AnswerListener)
}

func (b *bareLink) Echo(listener AnswerListener) {
	e := b.endpoint
	if e.answerer = nil; listener != nil && e.clock != nil && len(e.links) == 1 {
		e.answerer, b.answers = b, listener
	}
}

func (b *bareLink) answerEarly(wc *verbs.Completion) {
	if !b.canEcho() || wc.HasImm || wc.Length != b.built.Local.Length {
		return
	}
	if _, _, b.echoed = b.pool.find(wc); b.echoed {
		b.sends.afterPost(b.burster.PostBursts(b.sends.id(b.sends.posted), 1))
	}
}

// canEcho is false in the warm-up, whose sends have immediate data. The answer to the echo needs a receive of its own.
func (b *bareLink) canEcho() bool {
	return b.hasBuilt && b.built.Op == verbs.OpSend && b.pool.posted > 1 && !b.sends.full() &&
		!b.failed && b.inbox.Len() == 0 && b.unposted == b.outbox.Len()
}

// bookAnswer stands for received, Consume and the post in flush.
func (b *bareLink) bookAnswer(wc *verbs.Completion) bool {
	if !b.echoed {
		return false
	}
	length := int(wc.Length)
	b.echoed = false
	b.pool.recycle(uint32(wc.ID))
	b.sends.occupy(1)
	b.sends.signalled = b.sends.posted
	b.totals.SegmentsFreed++
	b.totals.Posts++
	b.totals.Segments++
	b.note(gotData, length)
	b.note(freedData, 0)
	b.note(sentData, length)
	b.answers.Answered(length, b.endpoint.now)
	b.arrivals++
	return true
}

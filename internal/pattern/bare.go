package pattern

import (
	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// bare has the defaults of a pattern that posts bare verbs, with no messenger.
type bare struct{}

func (bare) Check(*Workload, Wiring) []Problem { return nil }

// slotsSize is the size of an area that each outstanding message has a place in.
// Unchecked messages share one place.
func slotsSize(w *Workload) int {
	if w.Verify {
		return w.Depth * w.Sizes.Largest()
	}
	return w.Sizes.Largest()
}

// poster is the part of an Exchange that the bare verbs share.
type poster struct {
	*Side
	verbs   messenger.Poster
	landing int // its offset in the noise's region
}

func newPoster(s *Side) poster {
	p := poster{Side: s, verbs: s.link.(messenger.Poster), landing: s.landings}
	if s.Out != nil {
		s.landings += Of(s.Pattern).Memory(s.Workload).Landing
	}
	return p
}

func (p *poster) Burst() int { return p.verbs.Burst() }

// place is where a message starts in the noise, and the offset of its slot.
func (p *poster) place(seq uint64) (start, slot int) {
	if !p.Verify {
		return 0, 0
	}
	return p.Out.Requests.start(seq), p.slot(seq)
}

// fetchInto is the part of the landing area that a slot's data goes to.
func (p *poster) fetchInto(slot, length int) verbs.SGE {
	return p.Noise.region.SGE(p.landing+slot, length)
}

// fetched is what a completed message has put in the landing area.
func (p *poster) fetched(m *messenger.Message) messenger.Fragment {
	return messenger.Fragment{Message: *m, Data: p.Noise.region.Bytes[p.landing+p.slot(m.Seq):][:m.Length]}
}

// checkFetchedNoise is Check for a message that fetches its own piece of the noise.
func (p *poster) checkFetchedNoise(m *messenger.Message) *messenger.Failure {
	f := p.fetched(m)
	return p.checkBytes(&f, p.Out.Requests.start(m.Seq), 0, f.Data)
}

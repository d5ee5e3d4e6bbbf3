package network

import (
	"slices"
	"time"
)

const (
	// pauseShare pauses a lane that holds an eighth as much as the buffer has free,
	// as the ns-3 model published with HPCC does.
	pauseShare = 8
	// resumeGap keeps a lane from being paused again by its next packet.
	resumeGap = 2 * MaxPacket
	// refreshBits is how often a pause is sent again, in bit times: half the longest that a frame can ask for.
	refreshBits = 65535 * 512 / 2
)

// buffer is the memory that a switch's ports share.
type buffer struct{ free int }

// account is what a switch holds of the packets that came by one lane.
type account struct {
	shared   int // bytes in the shared buffer
	overflow int // bytes in the lane's own headroom, which takes what is under way when it is paused
	// stopped says that the switch has asked for a pause. The port learns that a latency later.
	stopped  bool
	lossless bool
	// heldBy is the port with the deepest queue that the lane's packets have lately joined.
	heldBy *port
	since  time.Duration // of the pause in force
}

func (p *port) threshold() int {
	if fixed := p.net.config.PauseThreshold; fixed > 0 {
		return fixed
	}
	return p.feeds.free / pauseShare
}

// admit finds room for a packet that came by p, in the switch that will send it on out.
func (p *port) admit(k *packet, out *port) bool {
	if k.lane == noticeLane {
		return true
	}
	a, size, b := &p.lane(k.lane).account, int(k.size), p.feeds
	if !a.lossless {
		// A queue may take as much as is still free, so one alone gets half the buffer.
		if out.lane(k.lane).queued+size > b.free {
			return false
		}
		a.shared, b.free = a.shared+size, b.free-size
		return true
	}
	if a.shared+a.overflow == 0 || out.queued >= a.heldBy.queued {
		a.heldBy = out
	}
	if a.overflow == 0 && size <= b.free && a.shared+size <= p.threshold() {
		a.shared, b.free = a.shared+size, b.free-size
		return true
	}
	if !a.stopped {
		p.signal(k.lane, true)
	}
	if a.overflow+size > p.headroom {
		return false
	}
	a.overflow += size
	return true
}

// release gives back the room of a packet that came by p.
func (p *port) release(k *packet) {
	if k.lane == noticeLane {
		return
	}
	a := &p.lane(k.lane).account
	fromHeadroom := min(int(k.size), a.overflow)
	fromShared := int(k.size) - fromHeadroom
	a.overflow, a.shared, p.feeds.free = a.overflow-fromHeadroom, a.shared-fromShared, p.feeds.free+fromShared
	if a.stopped && a.overflow == 0 && (a.shared == 0 || a.shared+resumeGap <= p.threshold()) {
		p.signal(k.lane, false)
	}
}

// pauseFrame asks a port to stop a lane, or to go on. It takes no bandwidth, and no fault touches it.
type pauseFrame struct {
	event
	port *port
	lane uint8
	stop bool
}

func (p *port) signal(lane uint8, stop bool) {
	var f *pauseFrame
	if spare := p.net.sparePauses; len(spare) > 0 {
		f, p.net.sparePauses = spare[len(spare)-1], spare[:len(spare)-1]
	} else {
		f = new(pauseFrame)
		f.handler = f
	}
	f.port, f.lane, f.stop, p.lane(lane).stopped = p, lane, stop, stop
	p.net.calendar.add(&f.event, p.net.now()+p.cable.Latency)
}

func (f *pauseFrame) fire() {
	p := f.port
	a := &p.lane(f.lane).account
	p.net.sparePauses = append(p.net.sparePauses, f)
	p.countPause(a.heldBy)
	if f.stop {
		p.paused |= 1 << f.lane
		a.since = p.net.now()
		p.count.PauseFrames++
		return
	}
	p.paused &^= 1 << f.lane
	p.count.PauseFrames += p.refreshes(a)
	p.wake()
}

// refreshes counts the frames that have kept a pause in force, which are not sent one by one.
func (p *port) refreshes(a *account) int64 {
	return int64((p.net.now() - max(a.since, p.net.measuredFrom)).Seconds() * p.cable.Bandwidth / refreshBits)
}

// blame is for how long a port was paused for the sake of one further on.
type blame struct {
	port *port
	time time.Duration
}

// countPause brings the time paused up to date.
func (p *port) countPause(heldBy *port) {
	took := p.net.now() - p.pausedSince
	if p.pausedSince = p.net.now(); p.paused == 0 {
		return
	}
	p.count.Paused += took
	at := slices.IndexFunc(p.blame, func(b blame) bool { return b.port == heldBy })
	if at < 0 {
		at, p.blame = len(p.blame), append(p.blame, blame{port: heldBy})
	}
	p.blame[at].time += took
}

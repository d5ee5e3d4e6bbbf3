package sim

import (
	"os"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// A receive queue goes round all its buffers, so in time every page of them would cost memory,
// however little is in flight. Once a fabric's receives have touched keptBytes, a buffer
// gives its pages back when it is posted again. Its content is then the device's to decide.
// Below that they are kept, since faulting them in again takes longer than filling them.
const keptBytes = 128 << 20

var pageSize = os.Getpagesize()

// noteFilled counts a buffer's pages, until its queue has been round once.
func (d *Device) noteFilled(rq *recvQueue, length uint32) {
	if rq.filled < rq.posted.capacity {
		rq.filled++
		d.fabric.touched += max(int(length), pageSize)
	}
}

func (d *Device) releasePages(rq *recvQueue, requests []verbs.RecvRequest) {
	if d.fabric.touched < keptBytes || rq.filled == 0 {
		return
	}
	for _, request := range requests {
		if pages := d.wholePages(request.Buffer); pages != nil {
			_ = unix.Madvise(pages, unix.MADV_DONTNEED) // if it fails, they only stay
		}
	}
}

// claimPages maps a long message's pages in one call, which is quicker than a fault for each.
func (d *Device) claimPages(buffer verbs.SGE, length uint32) {
	const worthACall = 32 << 10
	if d.fabric.touched >= keptBytes && length >= worthACall {
		buffer.Length = min(buffer.Length, length)
		populate(d.wholePages(buffer))
	}
}

// wholePages is those that lie within a buffer. A region starts on a page.
func (d *Device) wholePages(buffer verbs.SGE) []byte {
	bytes, ok := d.local(buffer)
	skip := int(-buffer.Addr % uint64(pageSize))
	if whole := (len(bytes) - skip) / pageSize * pageSize; ok && whole > 0 {
		return bytes[skip:][:whole]
	}
	return nil
}

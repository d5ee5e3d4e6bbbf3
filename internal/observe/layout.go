package observe

// These are the structs of c/ledger.h, which explains their fields.

type word = uint64

const (
	maxThreads    = 4096
	maxQueuePairs = 65536
	maxCQs        = 65536
	maxSRQs       = 4096
	maxModules    = 8192
	lastCalls     = 8
	bucketBits    = 5
	buckets       = 40 << bucketBits
)

type site struct{ at, outer word }

type orders struct {
	strict, mayBreak, broken, completionDelayNS word
	failAt                                      [calls]word
	seed, windows, pauseNS, odds                word
}

type incident struct {
	claimed, what, pid, qpNumber, value, limit, atNS word
	site                                             site
}

type lastCall struct {
	call, failedOrEmpty, repeats word
	site                         site
}

type threadEntry struct {
	pid, tid, inside, channel, unacknowledged word
	emptyPolls, wakeups, calls                word
	last                                      [lastCalls]lastCall
	longestLatencyNS                          word
	latencies                                 [buckets]word
}

type tally struct{ requests, signalled, messages, bytesOut, bytesFetched word }

type receives struct{ asked, posted, completed, ended, fewest, refilled word }

type qpEntry struct {
	pid, number, transport, state, destroyed, disconnected word
	sendCQ, recvCQ, srq, sendDepth                         word

	lid                           word
	gid                           [2]word
	peerLID                       word
	peerGID                       [2]word
	peerNumber, manyPeers, resets word
	mtu, ackTimeout, retry        word
	rnrRetry, rnrDelay            word
	trafficClass, serviceLevel    word
	maxRdAtomic                   word

	posted, done                                 tally
	receives                                     receives
	bytesIn, receivesAtLastSend                  word
	firstNS, lastNS, bytesBeforeFirst, deepest   word
	error, vendorError, flushed, failedNS, event word
}

type cqEntry struct {
	pid, size, demand, channel, destroyed, polls, pollerTID word
	armed, drained, filled, eventWaits, overran             word
}

type module struct {
	pid, base, start, end word
	path                  [224]byte
}

type ledger struct {
	size                                                 word
	orders                                               orders
	loaded, gaps, qpsBroken                              word
	counted, madeToFail                                  [calls]word
	misuse, refusal                                      incident
	threadCount, qpCount, cqCount, srqCount, moduleCount word

	threads [maxThreads]threadEntry
	qps     [maxQueuePairs]qpEntry
	cqs     [maxCQs]cqEntry
	srqs    [maxSRQs]receives
	modules [maxModules]module
}

// used is the entries that have been claimed. A count goes on past the limit, and a
// program with a wild pointer may have written anything.
func used[T any](entries []T, count word) []T { return entries[:min(count, word(len(entries)))] }

// numbered is the entry that a field names by one more than its index, or nil.
func numbered[T any](entries []T, number word) *T {
	if number == 0 || number > word(len(entries)) {
		return nil
	}
	return &entries[number-1]
}

package messenger

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr"
)

type eventKind uint8

const (
	sentData eventKind = iota
	sentUpdate
	sentRingReport
	sentWrite
	sendsCompleted
	gotData
	gotUpdate
	gotRingReport
	freedData
	retried
	broke
	reconnected
)

// Each name ends in what the event's value counts.
var eventNames = [...]string{
	sentData:       "sent data, bytes",
	sentUpdate:     "sent update, grant",
	sentRingReport: "sent ring report, bytes",
	sentWrite:      "wrote, bytes",
	sendsCompleted: "sends completed, slots",
	gotData:        "received data, bytes",
	gotUpdate:      "received update, grant",
	gotRingReport:  "received ring report, bytes",
	freedData:      "freed data, still held",
	retried:        "retried datagram, attempt",
	broke:          "lost queue pair, sends in flight",
	reconnected:    "reconnected, requests sent again",
}

// journal keeps the last events, cheaply enough for the data path.
type journal struct {
	entries [8]journalEntry
	count   uint
}

type journalEntry struct {
	at    time.Duration
	value int32
	kind  eventKind
}

func (j *journal) add(now time.Duration, kind eventKind, value int) {
	j.entries[j.count%uint(len(j.entries))] = journalEntry{now, int32(value), kind}
	j.count++
}

func (j *journal) events(now time.Duration) []msgr.Event {
	size := uint(len(j.entries))
	events := make([]msgr.Event, 0, size)
	for i := j.count - min(j.count, size); i < j.count; i++ {
		entry := j.entries[i%size]
		events = append(events, msgr.Event{Ago: now - entry.at, Kind: eventNames[entry.kind], Value: int(entry.value)})
	}
	return events
}

package fault

import (
	"slices"
	"testing"
	"time"
)

func TestAFaultWithAfterCountsFromItsCue(t *testing.T) {
	after := []string{"p"}
	b := NewBoard([]Fault{
		{Kind: PauseReceiver, After: after},
		{Kind: PauseReceiver, After: after, At: time.Second},
		{Kind: PauseReceiver, After: after, AfterMessages: 3},
	}, 1, nil, func() {})
	want := func(when string, fired [3]int) {
		t.Helper()
		for i, record := range b.Account(0).Records {
			if record.Fired != fired[i] {
				t.Errorf("%s, fault %d had fired %d times", when, i, record.Fired)
			}
		}
	}
	b.Arm(0, 0)
	b.Begin(0, 0)
	b.Delivered(10, time.Second)
	b.Tick(time.Minute)
	want("before the cue", [3]int{})

	for i := range 3 {
		b.Cue(i, time.Minute)
	}
	want("at the cue", [3]int{1, 0, 0})
	b.Delivered(2, time.Minute)
	b.Tick(time.Minute + time.Second - 1)
	want("just short of their turns", [3]int{1, 0, 0})
	b.Delivered(1, time.Minute)
	b.Tick(time.Minute + time.Second)
	want("at their turns", [3]int{1, 1, 1})
}

type recordedLink struct {
	Machine
	impairments []Impairment
}

func (l *recordedLink) Impair(_ Place, link Impairment) error {
	l.impairments = append(l.impairments, link)
	return nil
}

func TestALinkIsReadiedForItsFaultsBeforeAnythingIsSent(t *testing.T) {
	for kind, want := range map[Kind][]Impairment{LinkDown: {{}}, PauseReceiver: nil} {
		var link recordedLink
		NewBoard([]Fault{{Kind: kind, AfterMessages: 5}}, 1, &link, func() {})
		if !slices.Equal(link.impairments, want) {
			t.Errorf("for %s the link got %v, want %v", kind, link.impairments, want)
		}
	}
}

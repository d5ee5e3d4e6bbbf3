//go:build vm

package observe

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestClassicAndExtendedCallsCountAlike(t *testing.T) {
	bothBuilds(t, func(t trial) {
		for _, t.orders.Strict = range []bool{false, true} {
			for _, step := range []string{"classic", "extended"} {
				s := t.take(step)
				qp := s.QPs[len(s.QPs)-1]
				want(t, step+" posted", qp.Posted, Tally{Requests: 4, Signalled: 1, Messages: 2, BytesOut: 192, Fetched: 64})
				want(t, step+" done", qp.Done, Tally{Requests: 3, Signalled: 1, Messages: 1, BytesOut: 128, Fetched: 64})
				want(t, step+" receives posted, completed, their bytes, and the fewest", [4]int64{s.ReceivesPosted, qp.Received, qp.BytesIn, *qp.Receives.Fewest}, [4]int64{2, 2, 200, 0})
				want(t, step+" empty polls", s.EmptyPolls, 1)
				want(t, step+" has a latency", s.Latency != nil, true)
				want(t, step+" peer", qp.Peer, Address{LID: 9, Number: 77})
				want(t, step+" MTU and retry", [2]int{qp.Attributes.MTU, qp.Attributes.Retry}, [2]int{1024, 5})
				want(t, step+" misuse", s.Misuse, nil)
			}
		}
	})
}

func TestCountsAreExactWith1000QueuePairsAnd8Threads(t *testing.T) {
	bothBuilds(t, func(t trial) {
		const each = 8 * 10 // threads and rounds
		s := t.take("crowd")
		want(t, "queue pairs", len(s.QPs), 1+1000)
		want(t, "threads", len(s.Threads), 1+8)
		sent := Tally{Requests: 2 * each, Signalled: each, Messages: each, BytesOut: 2 * each * 64}
		for _, qp := range s.QPs[1:] {
			if qp.Posted != sent || qp.Done != sent || qp.Receives.Ever != each || qp.Received != each || qp.BytesIn != each*100 {
				t.Fatalf("a queue pair has %+v", qp)
			}
		}
	})
}

func TestResizedQueuesRaiseNoAlarm(t *testing.T) {
	bothBuilds(t, func(t trial) {
		t.orders.Strict = true
		s := t.take("resized", "send_one", "receive_one", "receive_one", "poll_all")
		want(t, "receives on the shared queue", [2]int64{s.ReceivesPosted, s.QPs[1].Received}, [2]int64{2, 2})
		want(t, "misuse", s.Misuse, nil)
		want(t, "warnings", strings.Join(s.Unsafe(), "\n"), "")
	})
}

func TestPastALimitTheProgramRunsOn(t *testing.T) {
	for step, why := range map[string]string{"too_many_qps": "65536 queue pairs", "too_many_srqs": "4096 SRQs", "too_many_threads": "4096 threads", "direct": "mlx5dv"} {
		t.Run(step, func(t *testing.T) {
			bothBuilds(t, func(t trial) {
				if s, _ := t.run(exercise(), step, "classic"); !strings.Contains(s.Blind(), why) {
					t.Errorf("the ledger says %q", s.Blind())
				}
			})
		})
	}
}

func TestUnseenCompletionsAreNoMisuseAndTakeNoMemory(t *testing.T) {
	bothBuilds(t, func(t trial) {
		t.orders.Strict = true
		s, _ := t.run(exercise(), "direct", "unseen_completions")
		want(t, "misuse", s.Misuse, nil)
	})
}

func TestFreedRegionsCountTowardNoLimit(t *testing.T) {
	t.Parallel()
	trial := shipped(t)
	trial.orders.Strict = true
	want(trial, "gaps", trial.take("many_regions").Gaps, 0)
}

func TestStrictFindsEachMisuse(t *testing.T) {
	bothBuilds(t, func(t trial) {
		for kind, steps := range map[MisuseKind][]string{
			Unsignalled:        slices.Repeat([]string{"send_unsignalled"}, 17),
			TooManySends:       slices.Repeat([]string{"send_one"}, 17),
			TooManyReceives:    slices.Repeat([]string{"receive_one"}, 17),
			BufferChanged:      {"send_one", "change_buffer", "poll_all"},
			SendRegionFreed:    {"send_one", "free_region"},
			ReceiveRegionFreed: {"receive_one", "free_region"},
		} {
			t.orders.Strict = false
			want(t, "without strict", t.take(steps...).Misuse, nil)
			t.orders.Strict = true
			want(t, "before the last step", t.take(steps[:len(steps)-1]...).Misuse, nil)
			if found := t.take(steps...).Misuse; found == nil || found.Kind != kind {
				t.Errorf("%q gave %+v, want kind %d", steps, found, kind)
			}
		}
	})
}

func TestTheNthCallFails(t *testing.T) {
	// The program makes these once before it tries each call three times.
	inSetUp := []string{"ibv_open_device", "ibv_alloc_pd", "ibv_reg_mr", "ibv_create_cq", "ibv_create_qp", "ibv_modify_qp"}
	bothBuilds(t, func(t trial) {
		for _, name := range Failable() {
			call, try := CallNamed(name), 3
			if slices.Contains(inSetUp, name) {
				try--
			}
			t.faults.FailAt = FailAt{}
			t.faults.FailAt[call] = 3
			s, out := t.run(exercise(), "try_all")
			want(t, "the calls that failed", out, fmt.Sprintln(name, try))
			want(t, "made to fail", s.MadeToFail, t.faults.FailAt)
			// A call that works afterwards wipes the refusal out.
			want(t, name+" is the refusal", s.Refusal != nil && s.Refusal.Call == call, try == 3)
			if call == PostSend {
				want(t, "sends posted", s.QPs[0].Posted.Requests, 2)
			}
		}
	})
}

package diagnose

import (
	"strings"
	"testing"
	"time"

	"github.com/rdmactl/rdmactl/internal/messenger"
	"github.com/rdmactl/rdmactl/msgr"
)

func TestWhoBrokeFirst(t *testing.T) {
	const failedAt = 2 * time.Second
	a := Witness{Name: "a", Condition: messenger.Condition{InError: true, Failed: true}}
	for says, peer := range map[string]messenger.Condition{
		"Its first flush came 1s into": {InError: true, Flushed: true, FlushedAt: time.Second},
		"only afterwards":              {InError: true, Flushed: true, FlushedAt: 3 * time.Second},
	} {
		if got := WhoBrokeFirst(a, Witness{Name: "b", Condition: peer}, msgr.CausePeerUnreachable, failedAt); !strings.Contains(got, says) {
			t.Errorf("got %q, want %q", got, says)
		}
	}
	// A peer that refuses a request enters the error state because of that request.
	if got := WhoBrokeFirst(a, Witness{Name: "b", Condition: messenger.Condition{InError: true}}, msgr.CauseWorkRequestError, failedAt); got != "" {
		t.Errorf("the peer is blamed for a request that it refused: %s", got)
	}
}

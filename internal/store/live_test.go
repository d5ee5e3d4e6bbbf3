package store

import (
	"errors"
	"os"
	"testing"
)

func TestARunIsLiveWhileItIsHeld(t *testing.T) {
	s := Store(t.TempDir())
	run, err := s.Add()
	if err != nil {
		t.Fatal(err)
	}
	expect := func(want State) {
		t.Helper()
		if got := s.State(run); got != want {
			t.Errorf("the run is %s, want %s", got, want)
		}
	}
	expect(Ended) // as a run of a release, which has no lock
	release, err := s.Hold(run)
	if err != nil {
		t.Fatal(err)
	}
	expect(Live)
	if _, err := s.Hold(run); !errors.Is(err, ErrLive) {
		t.Errorf("a second hold gave %v", err)
	}
	release()
	expect(Ended)
	if err := os.WriteFile(s.markerPath(run), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	expect(Dead)
}

package report

import (
	"slices"
	"testing"
)

func TestHostsAreInTheOrderOfEachIndex(t *testing.T) {
	want := []string{"node", "node[2]", "node[10]", "node[a]", "rack[2].node[9]", "rack[2].node[10]", "rack[10].node[0]"}
	names := slices.Clone(want)
	slices.Reverse(names)
	if got := inHostOrder(append(names, "node[2]")); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

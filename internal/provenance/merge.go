package provenance

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rdmactl/rdmactl/runner/result"
)

// Merge is the origin of two results together. It leaves out whatever they disagree on.
func Merge(a, b result.Origin) result.Origin {
	merged := result.Origin{
		Labels:            agreed(a.Labels, b.Labels, func(x, y string) bool { return x == y }),
		Variables:         agreed(a.Variables, b.Variables, func(x, y json.RawMessage) bool { return bytes.Equal(x, y) }),
		VariablesWithheld: slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.VariablesWithheld, b.VariablesWithheld)))),
	}
	if a.Commit != nil && b.Commit != nil && a.Commit.ID == b.Commit.ID {
		merged.Commit = &result.Commit{ID: a.Commit.ID, Dirty: a.Commit.Dirty || b.Commit.Dirty}
	}
	return merged
}

func agreed[V any](a, b map[string]V, equal func(V, V) bool) map[string]V {
	both := maps.Clone(a)
	maps.DeleteFunc(both, func(name string, value V) bool {
		other, has := b[name]
		return !has || !equal(value, other)
	})
	return both
}

package result

// Selection says which specs a result comes from, and which of their cases it has. With it a
// run can be resumed, and shards can be merged.
type Selection struct {
	// Specs has a digest of each spec with its variables, by its directory within the suite. A lone spec's is ".".
	Specs   map[string]string `json:"specs"`
	Targets []string          `json:"targets,omitempty"`
	Tags    []string          `json:"tags,omitempty"`
	// Shards are those that the result has, of ShardCount. Both are zero if it has all the selected cases.
	Shards     []int `json:"shards,omitempty"`
	ShardCount int   `json:"shard_count,omitempty"`
	// Places has, for each case of a shard, its index among the cases of all the shards.
	Places []int `json:"places,omitempty"`
}

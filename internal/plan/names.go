package plan

import "strings"

// SplitKey parts a name such as "rack[0].node[gpu01]" into its block and its last index or
// key. The key is empty if the name does not end in one.
func SplitKey(name string) (block, key string) {
	rest, closed := strings.CutSuffix(name, "]")
	if at := strings.LastIndex(rest, "["); closed && at >= 0 {
		return rest[:at], rest[at+1:]
	}
	return name, ""
}

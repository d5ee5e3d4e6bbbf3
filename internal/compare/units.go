package compare

import (
	"strconv"
	"strings"

	"github.com/rdmactl/rdmactl/internal/quantity"
)

// addUnits rewrites the bit rates and sizes among a case's settings as a spec gives them.
func addUnits(settings map[string]any) {
	for _, path := range []string{"bandwidth.*", "faults.*.bandwidth", "fabric.increase_step"} {
		rewrite(settings, path, bitRateText)
	}
	for _, name := range []string{"buffer_size", "pause_threshold", "ecn_min", "ecn_max", "increase_bytes"} {
		rewrite(settings, "fabric."+name, sizeText)
	}
	for _, end := range []string{"from", "to"} {
		for _, name := range []string{"qp.inline", "segmentation.size", "segmentation.ring_size"} {
			rewrite(settings, "traffic.*."+end+".*."+name, sizeText)
		}
	}
	rewrite(settings, "traffic.*.size", sizeMixText)
	rewrite(settings, "traffic.*.reply_size", sizeMixText)
}

// rewrite changes each value at a path, in which * stands for any key or index.
func rewrite(tree any, path string, change func(any) any) any {
	if path == "" {
		return change(tree)
	}
	step, rest, _ := strings.Cut(path, ".")
	switch node := tree.(type) {
	case map[string]any:
		for key, value := range node {
			if step == "*" || step == key {
				node[key] = rewrite(value, rest, change)
			}
		}
	case []any:
		for i, value := range node {
			node[i] = rewrite(value, rest, change)
		}
	}
	return tree
}

// bitRateText never rounds, since two settings that differ must not read the same.
func bitRateText(value any) any {
	bps, _ := value.(float64)
	text := quantity.FormatBitRate(bps)
	if read, err := quantity.ParseBitRate(text); err != nil || read != bps {
		return strconv.FormatFloat(bps, 'f', -1, 64) + "bit/s"
	}
	return text
}

func sizeText(value any) any {
	bytes, _ := value.(float64)
	return exactSize(int64(bytes))
}

func exactSize(bytes int64) string {
	text := quantity.FormatBytes(bytes)
	if read, err := quantity.ParseBytes(text); err != nil || read != bytes {
		return strconv.FormatInt(bytes, 10) + "B"
	}
	return text
}

// sizeMixText gives a lone size without its weight.
func sizeMixText(value any) any {
	weights, _ := value.(map[string]any)
	named := map[string]any{}
	for key, weight := range weights {
		bytes, _ := strconv.ParseInt(key, 10, 64) // the keys were numbers
		if len(weights) == 1 {
			return exactSize(bytes)
		}
		named[exactSize(bytes)] = weight
	}
	return named
}

package setting

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
	"github.com/rdmactl/rdmactl/internal/pattern"
	"github.com/rdmactl/rdmactl/internal/quantity"
	"github.com/rdmactl/rdmactl/internal/rules"
)

var sizeMix = Type[pattern.Sizes]{
	Name: "size or weights", Range: "0B to " + quantity.FormatBytes(rules.MaxMessageSize), Parse: parseSizes, Show: showSizes, Save: weights,
}

var messageSize = hcleval.ByteSize(0, rules.MaxMessageSize)

// parseSizes parses one size, or a map from sizes to their weights.
func parseSizes(v cty.Value) (mix pattern.Sizes, err error) {
	if hcleval.IsSequence(v) {
		return nil, hcleval.Expected(`one size, or weights such as { "4KiB" = 9, "4MiB" = 1 }`, v)
	}
	if !hcleval.IsMapping(v) {
		n, err := messageSize(v)
		return pattern.Sizes{{Label: hcleval.Describe(v), Bytes: n, Weight: 1}}, err
	}
	for key, weight := range v.Elements() {
		size := pattern.Size{Label: key.AsString()}
		if size.Bytes, err = messageSize(key); err != nil {
			return nil, err
		}
		if weight.IsNull() || hcleval.Describe(weight) == "0" {
			continue
		}
		if size.Weight, err = hcleval.Positive(math.MaxInt64)(weight); err != nil {
			return nil, fmt.Errorf("the weight of %q: %w", size.Label, err)
		}
		mix = append(mix, size)
	}
	if len(mix) == 0 {
		return nil, errors.New("at least one size needs a weight above 0")
	}
	slices.SortStableFunc(mix, func(a, b pattern.Size) int { return cmp.Compare(a.Bytes, b.Bytes) })
	for i, size := range mix[1:] {
		if size.Bytes == mix[i].Bytes {
			return nil, fmt.Errorf("%q and %q are the same size", mix[i].Label, size.Label)
		}
	}
	return mix, nil
}

func showSizes(mix pattern.Sizes) string {
	if len(mix) == 1 {
		return exactBytes(mix[0].Bytes)
	}
	parts := make([]string, len(mix))
	for i, size := range mix {
		parts[i] = fmt.Sprintf("%s:%g", exactBytes(size.Bytes), size.Weight)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func weights(sizes pattern.Sizes) any {
	bySize := map[int]float64{}
	for _, size := range sizes {
		bySize[size.Bytes] += size.Weight
	}
	return bySize
}

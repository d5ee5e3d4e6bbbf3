package hcleval

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// Unknown stands for a value that failed, or that only a run can give.
var Unknown = cty.DynamicVal

// Sentence gives an error's text a capital and a full stop.
func Sentence(s string) string {
	if !strings.HasSuffix(s, ".") && !strings.HasSuffix(s, "?") {
		s += "."
	}
	return strings.ToUpper(s[:1]) + s[1:]
}

// isPresent reports whether a value is known and not null.
func isPresent(v cty.Value) bool { return v.IsKnown() && !v.IsNull() }

// IsString reports whether a value is a string that is present.
func IsString(v cty.Value) bool { return isPresent(v) && v.Type() == cty.String }

// IsMapping is the same for a map or an object.
func IsMapping(v cty.Value) bool {
	return isPresent(v) && (v.Type().IsObjectType() || v.Type().IsMapType())
}

// IsSequence is the same for a list, a tuple or a set.
func IsSequence(v cty.Value) bool { return isPresent(v) && v.CanIterateElements() && !IsMapping(v) }

// Describe spells a value briefly, as in the name of a case.
func Describe(v cty.Value) string {
	if name, ok := HandleName(v); ok {
		return name
	}
	var parts []string
	switch {
	case !isPresent(v) || v.Type() == unmeasuredType:
		return "null"
	case v.Type() == cty.String:
		return v.AsString()
	case v.Type() == cty.Bool:
		return strconv.FormatBool(v.True())
	case v.Type() == cty.Number:
		if n, accuracy := v.AsBigFloat().Int64(); accuracy == big.Exact {
			return strconv.FormatInt(n, 10)
		}
		f, _ := v.AsBigFloat().Float64()
		return strconv.FormatFloat(f, 'f', -1, 64)
	case IsMapping(v):
		for key, element := range v.Elements() {
			parts = append(parts, key.AsString()+"="+Describe(element))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	for _, element := range v.Elements() {
		parts = append(parts, Describe(element))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

// FirstRepeat returns the first element that an earlier one equals.
func FirstRepeat[T comparable](list []T) (repeated T, found bool) {
	seen := make(map[T]bool, len(list))
	for _, element := range list {
		if seen[element] {
			return element, true
		}
		seen[element] = true
	}
	return repeated, false
}

// SortedKeys lists a map's keys in order.
func SortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }

// ToJSON differs from cty's encoder in that a handle becomes its name.
func ToJSON(v cty.Value) string {
	_, isHandle := HandleName(v)
	var parts []string
	switch {
	case isHandle || IsString(v) || isPresent(v) && v.Type() == cty.Number && v.AsBigFloat().IsInf():
		return JSONString(Describe(v))
	case IsMapping(v):
		for key, element := range v.Elements() {
			parts = append(parts, JSONString(key.AsString())+":"+ToJSON(element))
		}
		return "{" + strings.Join(parts, ",") + "}"
	case IsSequence(v):
		for _, element := range v.Elements() {
			parts = append(parts, ToJSON(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	}
	return Describe(v)
}

// JSONString quotes text.
func JSONString(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

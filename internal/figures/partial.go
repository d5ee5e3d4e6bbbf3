package figures

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/runner/result"
)

// PartialMedians warns of the figures that only some runs measured, or is empty.
// Their medians leave out the other runs, which may well be the bad ones.
func PartialMedians(runs []result.Run) (warning string) {
	values := wholeRuns(runs)
	measuredIn := map[string]int{}
	for _, figures := range values {
		eachNumber(figures, "", func(path string) { measuredIn[path]++ })
	}
	var partial []string
	for _, path := range slices.Sorted(maps.Keys(measuredIn)) {
		if n := measuredIn[path]; n < len(values) {
			partial = append(partial, fmt.Sprintf("%s (%d of %d runs)", path[1:], n, len(values)))
		}
	}
	if len(partial) == 0 {
		return ""
	}
	const mostNamed = 5
	if more := len(partial) - mostNamed; more > 0 {
		partial = append(partial[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return "Some figures were not measured in every run, and their medians leave out the other runs: " + strings.Join(partial, ", ") + "."
}

// eachNumber visits the path of every number that has a median. Each step of a path follows a dot.
func eachNumber(v reflect.Value, path string, visit func(path string)) {
	switch v = reflect.Indirect(v); {
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			if name, _, _ := strings.Cut(v.Type().Field(i).Tag.Get("json"), ","); name == "" { // embedded
				eachNumber(v.Field(i), path, visit)
			} else {
				eachNumber(v.Field(i), path+"."+name, visit)
			}
		}
	case v.Kind() == reflect.Map:
		for key, value := range v.Seq2() {
			eachNumber(value, path+"."+key.String(), visit)
		}
	case v.Kind() == reflect.Slice && !slices.Contains(seriesTypes, v.Type()):
		for i := range v.Len() {
			eachNumber(v.Index(i), fmt.Sprintf("%s.%d", path, i), visit)
		}
	case v.CanInt() || v.CanUint() || v.CanFloat():
		visit(path)
	}
}

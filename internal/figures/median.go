package figures

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/rdmactl/rdmactl/runner/result"
)

// Median gives each figure its median over the runs that measured it. Of
// an even number it takes the lower middle one, so it is always a measured value.
func Median(runs []result.Run) result.Figures {
	return median(wholeRuns(runs)).Interface().(result.Figures)
}

// wholeRuns gives the figures of the runs that count towards a median.
func wholeRuns(runs []result.Run) (values []reflect.Value) {
	for i := range runs {
		// Only the last can have been interrupted, and part of a run is not one.
		if i == 0 || runs[i].Status != result.Interrupted {
			values = append(values, reflect.ValueOf(runs[i].Figures))
		}
	}
	return values
}

// Series, commands, files and a program's queue pairs belong to one run, and have no
// median. The first run's are kept.
var seriesTypes = []reflect.Type{
	reflect.TypeFor[[]result.Point](), reflect.TypeFor[[]result.Span](), reflect.TypeFor[[]string](), reflect.TypeFor[[]result.VerbsConnection](),
}

// median walks values of one type together, so that no figure can be forgotten.
func median(values []reflect.Value) reflect.Value {
	first := values[0]
	t := first.Type()
	if kind := t.Kind(); kind == reflect.Pointer || kind == reflect.Map || kind == reflect.Slice {
		if values = slices.DeleteFunc(values, reflect.Value.IsNil); len(values) == 0 {
			return first
		}
		first = values[0]
	}
	parts := func(part func(reflect.Value) reflect.Value) reflect.Value {
		var found []reflect.Value
		for _, v := range values {
			if p := part(v); p.IsValid() {
				found = append(found, p)
			}
		}
		return median(found)
	}

	out := reflect.New(t).Elem()
	switch t.Kind() {
	case reflect.Pointer:
		out = reflect.New(t.Elem())
		out.Elem().Set(parts(reflect.Value.Elem))
	case reflect.Struct:
		for i := range t.NumField() {
			out.Field(i).Set(parts(func(v reflect.Value) reflect.Value { return v.Field(i) }))
		}
	case reflect.Map:
		out = reflect.MakeMap(t)
		for _, one := range values { // a program need not print every metric in every run
			for _, key := range one.MapKeys() {
				if !out.MapIndex(key).IsValid() {
					out.SetMapIndex(key, parts(func(v reflect.Value) reflect.Value { return v.MapIndex(key) }))
				}
			}
		}
	case reflect.Slice:
		if slices.Contains(seriesTypes, t) {
			return first
		}
		// A run that ended before it began has empty lists.
		longest := slices.MaxFunc(values, func(a, b reflect.Value) int { return a.Len() - b.Len() }).Len()
		values = slices.DeleteFunc(values, func(v reflect.Value) bool { return v.Len() < longest })
		out = reflect.MakeSlice(t, longest, longest)
		for i := range longest {
			out.Index(i).Set(parts(func(v reflect.Value) reflect.Value { return v.Index(i) }))
		}
	case reflect.String:
		return commonest(values)
	default:
		slices.SortStableFunc(values, compareNumbers)
		return values[(len(values)-1)/2]
	}
	return out
}

// commonest gives the text that most runs have, such as the host that was waited for. The earliest wins a tie.
func commonest(values []reflect.Value) reflect.Value {
	counts := map[string]int{}
	for _, v := range values {
		counts[v.String()]++
	}
	return slices.MaxFunc(values, func(a, b reflect.Value) int { return counts[a.String()] - counts[b.String()] })
}

// compareNumbers finds anything but numbers equal.
func compareNumbers(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	}
	return 0
}

package hcleval

import (
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

// prepaid charges an upper bound on a function's work before calling it.
func (m *meter) prepaid(f function.Function, work func(args []cty.Value) float64) function.Function {
	// Type comes first in every call, and for some functions does the work too.
	spec := function.Spec{Params: f.Params(), VarParam: f.VarParam()}
	spec.Type = func(args []cty.Value) (cty.Type, error) {
		for _, arg := range args {
			if arg.Type() == cty.Number { // it may have been a string when it was weighed
				m.checkNumbers(arg, cty.Number)
			}
		}
		m.chargeUpTo(work(args))
		return f.ReturnTypeForValues(args)
	}
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f.Call(args) }
	return function.New(&spec)
}

// numeric is for a function with a number among its parameters, and no other cost.
func (m *meter) numeric(f function.Function) function.Function {
	return m.prepaid(f, func([]cty.Value) float64 { return 0 })
}

// extent is the length of a string or a collection, and 1 for anything else.
func extent(v cty.Value) float64 {
	switch {
	case IsString(v):
		return float64(len(v.AsString()))
	case isPresent(v) && v.CanIterateElements():
		return float64(v.LengthInt())
	}
	return 1
}

func textWork(args []cty.Value) float64 { return extent(args[len(args)-1]) }

// jsonWork allows for the decoder reading the text again at each level of nesting.
func jsonWork(args []cty.Value) float64 {
	if IsString(args[0]) && screenJSON("", []byte(args[0].AsString())) != nil {
		return extent(args[0]) * extent(args[0])
	}
	return extent(args[0])
}

func searchWork(args []cty.Value) float64 {
	work := extent(args[0]) * max(1, extent(args[1]))
	if len(args) > 2 {
		work += extent(args[0]) * extent(args[2])
	}
	return work / 8
}

func productWork(args []cty.Value) float64 {
	work := float64(len(args))
	if slices.ContainsFunc(args, func(v cty.Value) bool { return v.Type().IsSetType() }) {
		work *= 2 * setWork // the result is a set too
	}
	for _, set := range args {
		work = min(work*extent(set), math.MaxInt32)
	}
	return work
}

func joinWork(args []cty.Value) (work float64) {
	for _, list := range args[1:] {
		work += extent(args[0]) * extent(list) / bytesPerValue
	}
	return work
}

func indentWork(args []cty.Value) float64 {
	if !isPresent(args[0]) {
		return 0
	}
	spaces, _ := args[0].AsBigFloat().Float64()
	return min(math.Abs(spaces), math.MaxInt32) * (1 + extent(args[1])) / bytesPerValue
}

var formatVerb = regexp.MustCompile(`%[-+# 0]*(\d*)\.?(\d*)`)

// formatWork allows for each verb printing the longest argument, padded, for each row of a list.
func formatWork(args []cty.Value) float64 {
	if !IsString(args[0]) {
		return 0
	}
	rows, longest := 1.0, 0.0
	for _, arg := range args[1:] {
		if IsSequence(arg) {
			rows = max(rows, extent(arg))
			longest = max(longest, float64(len(Describe(arg)))/max(1, extent(arg)))
		} else {
			longest = max(longest, float64(len(Describe(arg))))
		}
	}
	size := extent(args[0])
	for _, verb := range formatVerb.FindAllStringSubmatch(args[0].AsString(), -1) {
		width, _ := strconv.ParseFloat(verb[1], 64) // 0 if there is none
		precision, _ := strconv.ParseFloat(verb[2], 64)
		size += longest + width + precision
	}
	return rows * size / bytesPerValue
}

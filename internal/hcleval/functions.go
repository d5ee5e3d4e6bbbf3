package hcleval

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
	"github.com/zclconf/go-cty/cty/gocty"

	"github.com/rdmactl/rdmactl/internal/hostlist"
	"github.com/rdmactl/rdmactl/internal/quantity"
)

// functions are Terraform's pure ones, and a few for quantities, statistics and hosts. Those that
// can do far more work than the size of their arguments pay for it first.
func functions(m *meter) map[string]function.Function {
	return map[string]function.Function{
		"bytes": unary(cty.Number, measure(quantity.ParseBytes), cty.NumberIntVal),
		"bps":   unary(cty.Number, measure(quantity.ParseBitRate), cty.NumberFloatVal),
		"ns":    unary(cty.Number, measure(quantity.ParseDuration), func(d time.Duration) cty.Value { return cty.NumberIntVal(int64(d)) }),

		"abs": m.numeric(stdlib.AbsoluteFunc), "ceil": m.numeric(stdlib.CeilFunc), "floor": m.numeric(stdlib.FloorFunc), "log": m.numeric(stdlib.LogFunc),
		"max": m.numeric(stdlib.MaxFunc), "min": m.numeric(stdlib.MinFunc), "parseint": m.numeric(stdlib.ParseIntFunc), "pow": m.numeric(stdlib.PowFunc),
		"signum": m.numeric(stdlib.SignumFunc), "sum": unary(cty.Number, ListOf(ToNumber), sum), "median": medianFunc, "percentile": percentileFunc,

		"chomp": stdlib.ChompFunc, "lower": stdlib.LowerFunc, "upper": stdlib.UpperFunc, "title": stdlib.TitleFunc,
		"strrev": stdlib.ReverseFunc, "substr": m.numeric(stdlib.SubstrFunc), "trim": stdlib.TrimFunc,
		"trimprefix": stdlib.TrimPrefixFunc, "trimsuffix": stdlib.TrimSuffixFunc, "trimspace": stdlib.TrimSpaceFunc,
		"startswith": stringTest(strings.HasPrefix), "endswith": stringTest(strings.HasSuffix), "strcontains": stringTest(strings.Contains),
		"basename":   unary(cty.String, Text, func(s string) cty.Value { return cty.StringVal(path.Base(s)) }),
		"dirname":    unary(cty.String, Text, func(s string) cty.Value { return cty.StringVal(path.Dir(s)) }),
		"format":     m.prepaid(stdlib.FormatFunc, m.formatting),
		"formatlist": m.prepaid(stdlib.FormatListFunc, m.formatting),
		"indent":     m.prepaid(stdlib.IndentFunc, indentWork),
		"join":       m.prepaid(stdlib.JoinFunc, joinWork),
		"split":      m.prepaid(stdlib.SplitFunc, textWork),
		"regex":      m.prepaid(stdlib.RegexFunc, searchWork),
		"regexall":   m.prepaid(stdlib.RegexAllFunc, searchWork),
		"replace":    m.prepaid(replaceFunc, searchWork),

		"alltrue":   unary(cty.Bool, ListOf(Boolean), func(all []bool) cty.Value { return cty.BoolVal(!slices.Contains(all, false)) }),
		"anytrue":   unary(cty.Bool, ListOf(Boolean), func(all []bool) cty.Value { return cty.BoolVal(slices.Contains(all, true)) }),
		"chunklist": m.numeric(stdlib.ChunklistFunc), "coalesce": coalesceFunc, "coalescelist": stdlib.CoalesceListFunc,
		"compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc, "contains": stdlib.ContainsFunc,
		"element": m.numeric(stdlib.ElementFunc), "flatten": stdlib.FlattenFunc, "index": indexFunc, "keys": stdlib.KeysFunc,
		"length": unary(cty.Number, length, cty.NumberIntVal), "lookup": lookupFunc, "merge": stdlib.MergeFunc,
		"one":   unary(cty.DynamicPseudoType, one, func(v cty.Value) cty.Value { return v }),
		"range": m.numeric(stdlib.RangeFunc), "reverse": stdlib.ReverseListFunc, "slice": m.numeric(stdlib.SliceFunc), "sort": stdlib.SortFunc,
		"values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
		"setintersection": stdlib.SetIntersectionFunc, "setsubtract": stdlib.SetSubtractFunc, "setunion": stdlib.SetUnionFunc,
		"distinct":   m.prepaid(stdlib.DistinctFunc, func(args []cty.Value) float64 { return extent(args[0]) * extent(args[0]) / 2 }),
		"setproduct": m.prepaid(stdlib.SetProductFunc, productWork),

		"jsondecode": m.prepaid(stdlib.JSONDecodeFunc, jsonWork),
		"jsonencode": stdlib.JSONEncodeFunc, "yamldecode": m.yamlDecodeFunc(), "hostlist": m.prepaid(hostlistFunc, textWork),

		"can": tryfunc.CanFunc, "try": tryfunc.TryFunc,
		"tobool": stdlib.MakeToFunc(cty.Bool), "tonumber": stdlib.MakeToFunc(cty.Number), "tostring": stdlib.MakeToFunc(cty.String),
		"tolist": stdlib.MakeToFunc(cty.List(cty.DynamicPseudoType)), "tomap": stdlib.MakeToFunc(cty.Map(cty.DynamicPseudoType)),
		"toset": stdlib.MakeToFunc(cty.Set(cty.DynamicPseudoType)),
	}
}

// newFunction makes a function whose body sees only wholly known arguments.
func newFunction(result cty.Type, spec function.Spec, body func([]cty.Value) (cty.Value, error)) function.Function {
	spec.Type = function.StaticReturnType(result)
	spec.Impl = func(args []cty.Value, _ cty.Type) (cty.Value, error) {
		if !cty.TupleVal(args).IsWhollyKnown() {
			return cty.UnknownVal(result), nil
		}
		return body(args)
	}
	return function.New(&spec)
}

func params(t cty.Type, names ...string) (spec function.Spec) {
	for _, name := range names {
		spec.Params = append(spec.Params, function.Parameter{Name: name, Type: t})
	}
	return spec
}

func variadic(spec function.Spec) function.Spec {
	spec.VarParam = &function.Parameter{Name: "values", Type: cty.DynamicPseudoType, AllowNull: true, AllowDynamicType: true}
	return spec
}

func unary[T any](result cty.Type, parse Parser[T], compute func(T) cty.Value) function.Function {
	return newFunction(result, params(cty.DynamicPseudoType, "value"), func(args []cty.Value) (cty.Value, error) {
		value, err := parse(args[0])
		if err != nil {
			return cty.NilVal, err
		}
		return compute(value), nil
	})
}

func stringTest(test func(s, part string) bool) function.Function {
	return newFunction(cty.Bool, params(cty.String, "string", "part"), func(args []cty.Value) (cty.Value, error) {
		return cty.BoolVal(test(args[0].AsString(), args[1].AsString())), nil
	})
}

func sum(numbers []*big.Float) cty.Value {
	total := cty.Zero
	for _, n := range numbers {
		total = total.Add(cty.NumberVal(n))
	}
	return total
}

func length(v cty.Value) (int64, error) {
	if IsString(v) {
		characters, err := stdlib.Strlen(v)
		if err != nil {
			return 0, err
		}
		return Integer[int64](0, math.MaxInt64)(characters)
	}
	if _, err := collection(v); err != nil {
		return 0, err
	}
	return int64(v.LengthInt()), nil
}

func one(v cty.Value) (cty.Value, error) {
	if !IsSequence(v) || v.LengthInt() > 1 {
		return v, Expected("a list of at most one", v)
	}
	return append(v.AsValueSlice(), cty.NullVal(cty.DynamicPseudoType))[0], nil
}

var hostlistFunc = newFunction(cty.List(cty.String), params(cty.String, "ranges"), func(args []cty.Value) (cty.Value, error) {
	names, err := hostlist.Expand(args[0].AsString())
	if len(names) == 0 {
		return cty.ListValEmpty(cty.String), err
	}
	return gocty.ToCtyValue(names, cty.List(cty.String))
})

// These four differ from cty's functions of the same names, as Terraform's do.
var (
	coalesceFunc = newFunction(cty.DynamicPseudoType, variadic(function.Spec{}), func(args []cty.Value) (cty.Value, error) {
		for _, v := range args {
			if !v.IsNull() && !v.RawEquals(cty.StringVal("")) {
				return v, nil
			}
		}
		return cty.NilVal, errors.New("every argument is null or empty")
	})

	indexFunc = newFunction(cty.Number, params(cty.DynamicPseudoType, "list", "value"), func(args []cty.Value) (cty.Value, error) {
		if !IsSequence(args[0]) {
			return cty.NilVal, Expected("a list", args[0])
		}
		i := slices.IndexFunc(args[0].AsValueSlice(), func(v cty.Value) bool { return v.Equals(args[1]).True() })
		if i < 0 {
			return cty.NilVal, errors.New("the value is not in the list")
		}
		return cty.NumberIntVal(int64(i)), nil
	})

	lookupFunc = newFunction(cty.DynamicPseudoType, variadic(params(cty.DynamicPseudoType, "map", "key")), func(args []cty.Value) (cty.Value, error) {
		if !IsMapping(args[0]) || len(args) > 3 {
			return cty.NilVal, errors.New("it takes a map, a key and perhaps a default")
		}
		if v, found := args[0].AsValueMap()[Describe(args[1])]; found {
			return v, nil
		}
		if len(args) < 3 {
			return cty.NilVal, fmt.Errorf("the map has no key %q", Describe(args[1]))
		}
		return args[2], nil
	})

	replaceFunc = newFunction(cty.String, params(cty.String, "string", "old", "new"), func(args []cty.Value) (cty.Value, error) {
		if old := args[1].AsString(); len(old) > 1 && old[0] == '/' && old[len(old)-1] == '/' {
			return stdlib.RegexReplace(args[0], cty.StringVal(old[1:len(old)-1]), args[2])
		}
		return stdlib.Replace(args[0], args[1], args[2])
	})
)

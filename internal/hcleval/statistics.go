package hcleval

import (
	"errors"
	"math/big"
	"slices"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
)

var (
	medianFunc = newFunction(cty.Number, params(cty.DynamicPseudoType, "list"), func(args []cty.Value) (cty.Value, error) {
		return percentile(args[0], cty.NumberIntVal(50))
	})
	percentileFunc = newFunction(cty.Number, params(cty.DynamicPseudoType, "list", "percent"), func(args []cty.Value) (cty.Value, error) {
		return percentile(args[0], args[1])
	})
)

// percentile interpolates between the two nearest ranks, as spreadsheets do.
func percentile(list, percent cty.Value) (cty.Value, error) {
	numbers, err := ListOf(ToNumber)(list)
	if err == nil && len(numbers) == 0 {
		err = errors.New("the list is empty")
	}
	if err != nil {
		return cty.NilVal, function.NewArgError(0, err)
	}
	p, err := ToNumber(percent)
	if err != nil || p.Sign() < 0 || p.Cmp(big.NewFloat(100)) > 0 {
		return cty.NilVal, function.NewArgError(1, Expected("a number from 0 to 100", percent))
	}
	slices.SortFunc(numbers, (*big.Float).Cmp)
	// Ranks are in hundredths, so that round numbers give exact results.
	hundred := cty.MustParseNumberVal("100")
	rank := cty.NumberVal(p).Multiply(cty.NumberIntVal(int64(len(numbers) - 1)))
	below, _ := rank.Divide(hundred).AsBigFloat().Int64()
	low, high := cty.NumberVal(numbers[below]), cty.NumberVal(numbers[min(int(below)+1, len(numbers)-1)])
	beyond := rank.Subtract(cty.NumberIntVal(100 * below))
	return low.Add(high.Subtract(low).Multiply(beyond).Divide(hundred)), nil
}

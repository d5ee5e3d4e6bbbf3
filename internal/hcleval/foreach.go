package hcleval

import (
	"errors"
	"fmt"
	"maps"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// ForEach is the attribute that makes one instance of a block for each key.
const ForEach = "for_each"

// Instance is a block under one key of its for_each. It can read each.key and each.value,
// and its name is NAME[KEY].
type Instance struct {
	Scope
	Key string
}

// Instances expands a block that has a for_each, in the lexical order of the keys.
// It reports false if the for_each is wrong.
func (s Scope) Instances() (instances []Instance, ok bool) {
	each := Need(s, ForEach, keyed)
	attrs := maps.Clone(s.Attrs)
	delete(attrs, ForEach)
	for _, key := range SortedKeys(each.Value) {
		if !s.Spend(BlockWork, s.At) {
			return nil, false
		}
		b := *s.Block
		b.Attrs, b.Labels = attrs, []string{s.Name() + "[" + key + "]"}
		names := map[string]cty.Value{"each": cty.ObjectVal(map[string]cty.Value{"key": cty.StringVal(key), "value": each.Value[key]})}
		instances = append(instances, Instance{s.In(&b, WithNames(s.Ctx, names)), key})
	}
	return instances, each.Given()
}

// WithCountIndex is the scope in which count.index has a value.
func (s Scope) WithCountIndex(index int) Scope {
	count := cty.ObjectVal(map[string]cty.Value{"index": cty.NumberIntVal(int64(index))})
	return s.In(s.Block, WithNames(s.Ctx, map[string]cty.Value{"count": count}))
}

// keyed parses a map, or a set of strings, each of which is then its own key.
func keyed(v cty.Value) (map[string]cty.Value, error) {
	const wanted = "a map or a set of strings"
	byKey := map[string]cty.Value{}
	switch _, isHandle := HandleName(v); {
	case IsMapping(v) && !isHandle:
		byKey = v.AsValueMap()
	case v.Type().IsSetType():
		for _, element := range v.Elements() {
			if !IsString(element) {
				return nil, Expected(wanted, v)
			}
			byKey[element.AsString()] = element
		}
	case IsSequence(v):
		return nil, errors.New("a list has no keys. Give " + wanted + ", such as toset(LIST) or { for row in LIST : row.name => row }")
	default:
		return nil, Expected(wanted, v)
	}
	for _, key := range SortedKeys(byKey) {
		if err := checkKey(key, byKey[key]); err != nil {
			return nil, err
		}
	}
	return byKey, nil
}

func checkKey(key string, value cty.Value) error {
	switch {
	case strings.TrimSpace(key) == "":
		of := ""
		if !IsString(value) {
			of = " of " + Shorten(Describe(value), 120)
		}
		return fmt.Errorf("the key%s is empty. If it comes from a table, fill in the empty cell, or remove a row that holds only units, totals or a note", of)
	case len(key) > maxNameBytes || strings.ContainsFunc(key, unicode.IsControl):
		return fmt.Errorf("the key %q becomes part of a name, so it may have at most %d bytes and no control characters", Shorten(key, 80), maxNameBytes)
	case strings.ContainsAny(key, "[]"):
		return fmt.Errorf("the key %q becomes part of a name, so it cannot hold brackets. To expand a range, use hostlist", key)
	}
	return nil
}

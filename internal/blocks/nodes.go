package blocks

import (
	"fmt"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// nodeValue is that of a host or a switch block: one handle, a list of them under count,
// or a map under for_each. It adds to their total, which has a limit.
func nodeValue(s hcleval.Scope, plural string, total *int, most int) cty.Value {
	before := s.Failures
	count := hcleval.Get(s, "count", hcleval.Integer(0, most))
	n, isKeyed := count.Or(1), s.Attrs[hcleval.ForEach] != nil
	var instances []hcleval.Instance
	if isKeyed {
		if count.Given() {
			s.Errorf(count.Attr.At, "Both count and for_each", "A %s takes either count or for_each. Remove one.", s.Kind)
		}
		instances, _ = s.Instances()
		n = len(instances)
	}
	if *total += n; *total > most {
		s.Stopf(s.At, "Too many "+plural, "A spec may have at most %d %s.", most, plural)
	}
	if s.Failures > before || s.Damaged {
		return hcleval.Unknown
	}
	var value cty.Value
	switch {
	case isKeyed:
		value = keyedNodes(instances)
	case count.Given():
		value = countedNodes(s, n)
	default:
		value = nodeHandle(s, s.Name(), 0, noKey)
	}
	if s.Failures > before {
		return hcleval.Unknown
	}
	return value
}

var noKey = cty.NullVal(cty.String)

func keyedNodes(instances []hcleval.Instance) cty.Value {
	if len(instances) == 0 {
		return cty.MapValEmpty(hcleval.CountedHandle)
	}
	nodes := map[string]cty.Value{}
	for i, instance := range instances {
		nodes[instance.Key] = nodeHandle(instance.Scope, instance.Name(), i, cty.StringVal(instance.Key))
	}
	return cty.MapVal(nodes)
}

func countedNodes(s hcleval.Scope, n int) cty.Value {
	if n == 0 {
		return cty.ListValEmpty(hcleval.CountedHandle)
	}
	nodes := make([]cty.Value, n)
	for i := range nodes {
		nodes[i] = nodeHandle(s.WithCountIndex(i), fmt.Sprintf("%s[%d]", s.Name(), i), i, noKey)
	}
	return cty.ListVal(nodes)
}

// nodeHandle reads what a block says about one of its hosts or switches.
func nodeHandle(s hcleval.Scope, name string, index int, key cty.Value) cty.Value {
	return cty.ObjectVal(map[string]cty.Value{
		"name": cty.StringVal(name), "index": cty.NumberIntVal(int64(index)), "key": key,
		"labels": hcleval.Get(s, "labels", labelMap).Or(cty.MapValEmpty(cty.String)), "rail": railHandles(s, name),
	})
}

// labelMap parses a map of strings, numbers and bools into one of strings.
func labelMap(v cty.Value) (cty.Value, error) {
	if !hcleval.IsMapping(v) {
		return v, hcleval.Expected(`a map such as { rack = "r1" }`, v)
	}
	labels := map[string]cty.Value{}
	for name, value := range v.Elements() {
		if value.IsNull() {
			continue
		}
		text, err := hcleval.Text(value)
		if err != nil {
			return v, fmt.Errorf("for the label %q, %w", name.AsString(), err)
		}
		labels[name.AsString()] = cty.StringVal(text)
	}
	if len(labels) == 0 {
		return cty.MapValEmpty(cty.String), nil
	}
	return cty.MapVal(labels), nil
}

// labelsOf gives a handle's labels, or nil if it has none.
func labelsOf(handle cty.Value) map[string]string {
	values := handle.GetAttr("labels").AsValueMap()
	if len(values) == 0 {
		return nil
	}
	labels := make(map[string]string, len(values))
	for name, value := range values {
		labels[name] = value.AsString()
	}
	return labels
}

// handlesIn lists the hosts or switches of a block's value.
func handlesIn(v cty.Value) []cty.Value {
	if _, isOne := hcleval.HandleName(v); isOne {
		return []cty.Value{v}
	}
	if !v.IsKnown() {
		return nil
	}
	return v.AsValueSlice()
}

func namesIn(v cty.Value) (names []string) {
	for _, handle := range handlesIn(v) {
		names = append(names, hcleval.Describe(handle))
	}
	return names
}

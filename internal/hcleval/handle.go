package hcleval

import "github.com/zclconf/go-cty/cty"

// A handle is the value that stands for a block in an expression. It prints as the block's name.
var (
	// CountedHandle is the type for a block that may have a count or a for_each, and so has an index.
	// Its key is null without a for_each, and only a host has rails.
	CountedHandle = cty.Object(map[string]cty.Type{
		"name": cty.String, "index": cty.Number, "key": cty.String, "labels": cty.Map(cty.String), "rail": cty.List(RailHandle),
	})
	// RailHandle is the type for one NIC of a host.
	RailHandle = cty.Object(map[string]cty.Type{"name": cty.String, "index": cty.Number, "host_name": cty.String})
	// LinkHandle is the type for one cable of a link.
	LinkHandle = cty.Object(map[string]cty.Type{"name": cty.String, "from_name": cty.String, "to_name": cty.String})
	// ProfileHandle is the type for a block of settings, which shows nothing of itself.
	ProfileHandle = cty.Object(map[string]cty.Type{"profile_name": cty.String})
)

// HandleName returns the name of the block that a value stands for.
func HandleName(v cty.Value) (string, bool) {
	name := Unknown
	switch {
	case !isPresent(v):
	case v.Type().Equals(CountedHandle), v.Type().Equals(RailHandle), v.Type().Equals(LinkHandle):
		name = v.GetAttr("name")
	case v.Type().Equals(ProfileHandle):
		name = v.GetAttr("profile_name")
	}
	if !IsString(name) {
		return "", false
	}
	return name.AsString(), true
}

package draft

import (
	"encoding/json"
	"path"
	"slices"

	"github.com/rdmactl/rdmactl/internal/plan"
	"github.com/rdmactl/rdmactl/runner/result"
)

// Origin has the variables of some plans. In a suite, each name follows its spec's directory.
// The commit and the labels are for whoever keeps the result to add.
func Origin(plans ...*plan.Plan) (o result.Origin) {
	for _, p := range plans {
		for name, v := range plan.Variables(p) {
			if name = path.Join(plan.OriginOf(p).Dir, name); v.Value == nil {
				o.VariablesWithheld = append(o.VariablesWithheld, name)
				continue
			}
			if o.Variables == nil {
				o.Variables = map[string]json.RawMessage{}
			}
			o.Variables[name] = v.Value
		}
	}
	slices.Sort(o.VariablesWithheld)
	return o
}

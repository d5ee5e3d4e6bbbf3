package spec

// schema says what may stand in one kind of block.
type schema struct {
	kind     string
	labels   []string
	required []string
	optional []string
	blocks   []*schema
	freeform bool // its attributes are named by the user
	single   bool // its parent may have only one
	dynamic  bool // a dynamic block may generate it
}

var (
	nameLabel      = []string{"name"}
	conditionAttrs = []string{"condition", "error_message"}
)

var fileSchema = &schema{blocks: []*schema{
	{
		kind: "variable", labels: nameLabel,
		optional: []string{"type", "default", "description", "nullable"},
		blocks:   []*schema{{kind: "validation", required: conditionAttrs}},
	},
	{kind: "locals", freeform: true},
	{kind: "host", labels: nameLabel, optional: []string{"count"}},
	{kind: "profile", labels: nameLabel, blocks: settingsSchemas()},
	labSchema,
	scenarioSchema,
}}

var scenarioSchema = &schema{
	kind: "scenario", labels: nameLabel,
	optional: []string{"enabled", "duration", "warmup", "stall_after", "timeout", "repeat", "expect_failure", "allow_unsafe"},
	blocks: []*schema{
		{kind: "matrix", freeform: true, single: true},
		{
			kind: "traffic", labels: nameLabel, dynamic: true,
			required: []string{"from", "to"},
			optional: []string{
				"pairing", "offset", "pattern", "size", "reply_size", "persist_path", "messages", "depth", "connections",
				"bidirectional", "rate", "arrivals", "consume_time", "verify", "profile", "from_profile", "to_profile",
			},
			blocks: settingsSchemas(),
		},
		{
			kind: "fault", labels: []string{"kind"}, dynamic: true,
			required: []string{"host"},
			optional: []string{"at", "after_messages", "duration", "every", "by", "ratio", "start", "stop"},
		},
		{kind: "assert", required: conditionAttrs, dynamic: true},
		programSchema,
		compareSchema,
	},
}

// settingsSchemas describes the four blocks that a profile or a traffic may hold.
func settingsSchemas() []*schema {
	blocks := []*schema{{kind: "qp"}, {kind: "flow_control"}, {kind: "segmentation"}, {kind: "polling"}}
	for _, b := range blocks {
		b.single, b.dynamic = true, true
		for _, s := range settings {
			if s.block == b.kind {
				b.optional = append(b.optional, s.name)
			}
		}
	}
	return blocks
}

// generator is the schema of a dynamic block that makes blocks of this kind.
func (s *schema) generator() *schema {
	content := *s
	content.kind, content.labels, content.dynamic = "content", nil, false
	dynamic := &schema{kind: "dynamic", required: []string{"for_each"}, optional: []string{"iterator"}, blocks: []*schema{&content}}
	if len(s.labels) > 0 {
		dynamic.required = append(dynamic.required, "labels")
	}
	return dynamic
}

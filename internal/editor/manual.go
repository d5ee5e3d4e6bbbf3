package editor

import (
	"regexp"

	"github.com/rdmactl/rdmactl/internal/hcleval"
)

// blockDocs says what each kind of block is for.
var blockDocs = map[string]string{
	"variable":     "A value that the command line, a variable file or the environment can set. Expressions read it as `var.NAME`.",
	"validation":   "A condition that the variable's value must meet.",
	"locals":       "Named values. Expressions read them as `local.NAME`.",
	"module":       "Brings the blocks of another directory. Its other attributes set that directory's variables.",
	"output":       "A value that a module gives to its caller, which reads it as `module.NAME.OUTPUT`.",
	"host":         "A logical host, which the lab maps to a device. Expressions read it as `host.NAME`.",
	"switch":       "A switch of the fabric. Expressions read it as `switch.NAME`.",
	"link":         "Cables between hosts and switches.",
	"profile":      "Settings for the ends of connections, which several traffics can share as `profile.NAME`.",
	"qp":           "The settings of each queue pair.",
	"flow_control": "The policy that decides when a segment may be sent.",
	"segmentation": "How a message is cut into segments, and how those travel.",
	"polling":      "How completions are collected.",
	"lab":          "What the hosts run on. `-lab NAME` chooses one.",
	"place":        "Where one host runs, and on which device.",
	"scenario":     "Traffic, programs and faults that run together, and what must be true afterwards.",
	"matrix":       "Each attribute is an axis. The scenario has a case for each combination, which reads its values as `matrix.AXIS`.",
	"fabric":       "How the switches queue, pause, mark and route in this scenario.",
	"traffic":      "Messages between hosts. All the traffics of a case run at the same time.",
	"fault":        "Something that goes wrong on purpose, of the kind that the label names.",
	"assert":       "A condition on the figures of each case.",
	"check":        "A condition on all the cases of the scenario, which it reads as `cases`.",
	"program":      "A command of your own that runs on a host.",
	"compare":      "Compares the cases along one axis of the matrix with a baseline.",
	"dynamic":      "Makes a block of the kind that the label names, for each element of a collection.",
	"content":      "The body of each block that is made.",
}

// otherAttributes are those that have no table in package setting, as BLOCK.NAME or, for any block, as NAME.
var otherAttributes = map[string]hcleval.Help{
	"variable.type":      {Type: "type", Doc: "A Terraform type constraint. The value is converted to it."},
	"variable.default":   {Type: "any", Doc: "Without one, a value must be given."},
	"variable.sensitive": {Type: "bool", Doc: "If true, a result does not record the value. If false, it does, even where it looks like a secret."},
	"variable.nullable":  {Type: "bool", Doc: "If false, a null value gives way to the default. True by default."},
	"module.source":      {Type: "text", Doc: "The module's directory, from that of this file."},
	"output.value":       {Type: "any", Doc: "What the caller reads."},
	"host.labels":        {Type: "map", Doc: "Facts about the host, such as its rack, for expressions and reports."},
	"host.rails":         {Type: "number", Doc: "How many NICs the host has. 1 by default."},
	"check.enabled":      {Type: "bool", Doc: "If false, the check is skipped. True by default."},
	"matrix.exclude":     {Type: "list", Doc: "Rules. A combination is left out if it has all the values of any one rule."},
	"dynamic.for_each":   {Type: "list, set or map", Doc: "One block is made for each element."},
	"dynamic.iterator":   {Type: "name", Doc: "The name that has each element's `key` and `value`. It is the kind of block by default."},
	"dynamic.labels":     {Type: "list", Doc: "The labels of each block that is made."},
	"description":        {Type: "text", Doc: "For the reader."},
	"count":              {Type: "number", Doc: "Makes this many, each of which reads its own `count.index`."},
	"for_each":           {Type: "set or map", Doc: "Makes one for each element, which reads its own `each.key` and `each.value`."},
	"condition":          {Type: "bool", Doc: "What must be true."},
	"error_message":      {Type: "text", Doc: "What to say if the condition is false."},
}

// functionDocs are for the functions that Terraform does not have.
var functionDocs = map[string]string{
	"bytes":      "Turns a size, such as `\"4KiB\"`, into a number of bytes.",
	"bps":        "Turns a bit rate, such as `\"10Gbit/s\"`, into bits per second.",
	"ns":         "Turns a duration, such as `\"250us\"`, into nanoseconds.",
	"hostlist":   "Expands Slurm's ranges, such as `\"gpu[01-04]\"`, into a list of names.",
	"median":     "The 50th percentile of a list of numbers.",
	"percentile": "A percentile, from 0 to 100, of a list of numbers. It interpolates between the two nearest.",
}

var link = regexp.MustCompile(`\[([^\]]+)\]\([\w.#-]+\)`)

// withoutLinks keeps the words of the manual's links, which lead nowhere from an editor.
func withoutLinks(markdown string) string { return link.ReplaceAllString(markdown, "$1") }

package spec

import (
	"fmt"
	"slices"

	"github.com/zclconf/go-cty/cty"

	"github.com/rdmactl/rdmactl/agent/task"
)

var faultKind = oneOf(
	task.FaultPauseReceiver, task.FaultDelayCompletions, task.FaultDrop, task.FaultDelay,
	task.FaultLinkDown, task.FaultQPError, task.FaultKillAgent, task.FaultCommand,
)

// readFault returns one fault for each host that the block names.
func readFault(s scope) (faults []Fault) {
	kind, err := faultKind(cty.StringVal(s.name()))
	if err != nil {
		s.errorf(s.at, "Unknown kind of fault", "%v", err)
		return nil
	}
	checkLabCanApply(s, kind)
	before := s.failures
	hosts := need(s, "host", s.hostList)
	at, after := get(s, "at", duration), get(s, "after_messages", messageCount)
	heals := kind != task.FaultQPError && kind != task.FaultKillAgent
	forGood := fmt.Sprintf("a %s fault neither heals nor recurs", kind)
	isCommand := kind == task.FaultCommand
	f := task.Fault{
		Kind: kind, At: at.value, AfterMessages: after.value,
		Duration: onlyIf(s.loader, get(s, "duration", positiveDuration), 0, heals, forGood),
		Every:    onlyIf(s.loader, get(s, "every", positiveDuration), 0, heals, forGood),
		By:       neededIf(s, "by", positiveDuration, kind == task.FaultDelay || kind == task.FaultDelayCompletions, "delay and delay_completions"),
		Ratio:    neededIf(s, "ratio", positive(1), kind == task.FaultDrop, "drop"),
		Start:    neededIf(s, "start", commandLine, isCommand, "command"),
		Stop:     onlyIf(s.loader, get(s, "stop", commandLine), nil, isCommand, "it is only for command faults"),
	}
	switch {
	case s.failures > before || s.damaged:
	case len(hosts.value) == 0:
		s.errorf(hosts.attr.at, "Fault with no host", "The list of hosts is empty.")
	case at.given() && after.given():
		s.errorf(after.attr.at, "Two starts for a fault", "A fault starts either at a time or after_messages. Remove one.")
	case f.Every > 0 && (f.Duration == 0 || f.Duration >= f.Every):
		s.errorf(s.placeOf("every"), "Invalid every", "A fault must heal before it recurs. Give it a duration shorter than every.")
	case isCommand && f.Duration > 0 && f.Stop == nil:
		s.errorf(s.placeOf("duration"), "Missing stop", "A command fault with a duration needs a stop command to heal it.")
	}
	for _, host := range hosts.value {
		faults = append(faults, Fault{Fault: f, Host: host})
	}
	return faults
}

// neededIf reads an attribute that some kinds of fault require and the rest have no use for.
func neededIf[T any](s scope, name string, parse parser[T], applies bool, kinds string) (value T) {
	read := get[T]
	if applies {
		read = need[T]
	}
	return onlyIf(s.loader, read(s, name, parse), value, applies, "it is only for "+kinds+" faults")
}

func checkLabCanApply(s scope, kind task.FaultKind) {
	lab, chosen := labKinds[string(s.plan.Lab.Kind)]
	var why string
	switch {
	case !chosen:
		return
	case !lab.linkFaults && (kind == task.FaultDrop || kind == task.FaultDelay || kind == task.FaultLinkDown):
		why = "a hardware NIC bypasses netem. Use the sim or vm lab, or a command fault"
	case !lab.commands && kind == task.FaultCommand:
		why = "its hosts run no programs. Use a real lab"
	default:
		return
	}
	s.errorf(s.at, "The lab cannot apply this fault", "A %s lab cannot apply a %s fault, since %s. A scenario's enabled can depend on lab.kind.", s.plan.Lab.Kind, kind, why)
}

// checkFaultIsFelt is for a host whose traffic may pass its application by.
func (r *caseReader) checkFaultIsFelt(s scope, f Fault) {
	var takesPart, counts, consumes bool
	for _, t := range r.result.Traffic {
		for _, c := range t.Connections {
			if c.From.Host != f.Host && c.To.Host != f.Host {
				continue
			}
			sends, receives := c.From.Host == f.Host || t.Bidirectional, c.To.Host == f.Host || t.Bidirectional
			takesPart = true
			counts = counts || sends || !t.Pattern.OneSided()
			consumes = consumes || !t.Pattern.OneSided() && (receives || t.Pattern.Answered())
		}
	}
	switch name := r.plan.Hosts[f.Host].Name; {
	case !takesPart:
	case f.AfterMessages > 0 && !counts:
		r.errorf(s.placeOf("after_messages"), "No effect", "%s is only the target of one-sided verbs, so it cannot count messages. Use at.", name)
	case f.Kind == task.FaultPauseReceiver && !consumes:
		r.errorf(s.at, "No effect", "A pause_receiver fault has nothing to pause: the application on %s consumes nothing.", name)
	}
}

// checkFaultsReach refuses a fault that nothing on its host would feel.
func (r *caseReader) checkFaultsReach(s scope, faults []Fault) {
	for _, f := range faults {
		hasProgram := slices.ContainsFunc(r.result.Programs, func(p Program) bool { return p.Host == f.Host })
		if !hasProgram {
			r.checkFaultIsFelt(s, f)
		}
		var why string
		switch {
		case f.Kind == task.FaultPauseReceiver && !hasProgram:
			why = "has nothing to pause: there is no program"
		case (f.Kind == task.FaultQPError || f.Kind == task.FaultDelayCompletions) && hasProgram:
			why = "cannot reach a program's queues"
		default:
			continue
		}
		onHost := func(c Connection) bool { return c.From.Host == f.Host || c.To.Host == f.Host }
		if !slices.ContainsFunc(r.result.Traffic, func(t Traffic) bool { return slices.ContainsFunc(t.Connections, onHost) }) {
			r.errorf(s.at, "No effect", "A %s fault %s, and %s has no traffic.", f.Kind, why, r.plan.Hosts[f.Host].Name)
		}
	}
}

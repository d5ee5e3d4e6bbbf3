package conformance

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// say joins the things that an experiment saw.
func say(seen ...any) string {
	words := make([]string, len(seen))
	for i, one := range seen {
		words[i] = fmt.Sprint(one)
	}
	return strings.Join(words, "; ")
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// holds says whether memory starts with the pieces, and is untouched after them.
func holds(memory []byte, pieces ...[]byte) string {
	want := slices.Concat(pieces...)
	return either(bytes.Equal(memory, slices.Concat(want, make([]byte, len(memory)-len(want)))), "right bytes", "wrong bytes")
}

func refusal(err error) string { return either(err != nil, "refused", "accepted") }

// tries says whether the device takes a request at all.
func (e *end) tries(request verbs.SendRequest) string {
	_, err := e.PostSend([]verbs.SendRequest{request})
	if errors.Is(err, verbs.ErrQueueFull) {
		return "the queue is full"
	}
	return refusal(err)
}

// completions print as the fields that the contract defines, with a run of equal ones counted.
type completions []verbs.Completion

func (all completions) String() string {
	var words []string
	for len(all) > 0 {
		word, n := describe(all[0]), 1
		for n < len(all) && describe(all[n]) == word {
			n++
		}
		words, all = append(words, either(n > 1, fmt.Sprintf("%d × %s", n, word), word)), all[n:]
	}
	return cmp.Or(strings.Join(words, ", "), "nothing")
}

var kinds = map[verbs.CompletionKind]string{
	verbs.Sent: "sent", verbs.Written: "written", verbs.Read: "read", verbs.Swapped: "compared", verbs.FetchAdded: "added",
	verbs.Received: "received", verbs.WriteArrived: "write of",
}

func describe(c verbs.Completion) string {
	if c.Status != verbs.Success {
		return code(c.Status)
	}
	word := cmp.Or(kinds[c.Kind], fmt.Sprint("opcode ", c.Kind))
	if c.Kind < verbs.Received {
		return word
	}
	word += fmt.Sprint(" ", c.Length)
	if c.HasImm {
		word += either(c.Imm == immediate, " with the immediate", fmt.Sprintf(" with immediate %x", c.Imm))
	}
	return word
}

// code marks a name from libibverbs.
func code(name fmt.Stringer) string { return "`" + name.String() + "`" }

// events names the asynchronous events of the end's queue pair, after a quiet while.
func (e *end) events() string {
	e.settle()
	var names []string
	for _, event := range takeEvents(e.device) {
		if event.QP == e.Number() {
			names = append(names, code(event.Kind))
		}
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

package messenger

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/datadriven"

	"github.com/rdmactl/rdmactl/msgr"
)

// arguments are those of one command. Each is taken out as it is read, because
// datadriven itself would ignore one that is misspelt.
type arguments struct {
	unread []datadriven.CmdArg
	known  []string
	err    error // the first
}

func (a *arguments) fail(err error) { a.err = cmp.Or(a.err, err) }

// side reads the end that a command is for.
func (a *arguments) side() int {
	if len(a.unread) > 0 {
		if side := slices.Index(sideNames[:], a.unread[0].String()); side >= 0 {
			a.unread = a.unread[1:]
			return side
		}
	}
	a.fail(errors.New("the first argument must be a or b"))
	return 0
}

func (a *arguments) text(key string) (value string, given bool) {
	a.known = append(a.known, key)
	i := slices.IndexFunc(a.unread, func(arg datadriven.CmdArg) bool { return arg.Key == key })
	if i < 0 {
		return "", false
	}
	value = strings.Join(a.unread[i].Vals, ",")
	a.unread = slices.Concat(a.unread[:i], a.unread[i+1:]) // datadriven prints the original
	return value, true
}

func (a *arguments) number(key string, fallback, least int) int {
	text, given := a.text(key)
	if !given {
		return fallback
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < least {
		a.fail(fmt.Errorf("%s must be a number from %d up, not %q", key, least, text))
		return fallback
	}
	return n
}

func (a *arguments) policy() msgr.Policy {
	name := msgr.PolicyCredit
	if text, given := a.text("policy"); given {
		name = msgr.PolicyName(text)
	}
	policy, ok := msgr.LookupPolicy(name)
	if !ok {
		a.fail(fmt.Errorf("unknown policy %q; there are %v", name, msgr.PolicyNames()))
	}
	return policy
}

// finish reports the first mistake, which may be an argument that nothing read.
func (a *arguments) finish() error {
	if len(a.unread) > 0 {
		a.fail(fmt.Errorf("unknown or repeated argument %q; it takes %s", a.unread[0], cmp.Or(strings.Join(a.known, ", "), "none")))
	}
	return a.err
}

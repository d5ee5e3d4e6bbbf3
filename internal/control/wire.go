package control

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"
)

// The control plane is gRPC over a pair of pipes. Both ends are built from the
// same source, so its messages are Go types, as JSON.
const (
	service = "rdmactl.Agent"
	// Greeting opens the agent's output. What comes before it is a shell's.
	Greeting = "rdmactl agent protocol "
	// protocolRevision is raised when the meaning of a call changes and its types do not.
	protocolRevision = "1"

	maxMessageSize = 1 << 30
	// A fixed window saves the pings with which gRPC would size one.
	windowSize = 16 << 20

	// An end gives the other up after this many beats without a word. Beats are
	// counted, not timed, so that a pause of its own is not held against the other.
	beatInterval = 500 * time.Millisecond
	silentBeats  = 20
)

// protocolVersion changes whenever a call, or a type that crosses the wire, does.
// JSON would drop a field that one end lacks without a word.
var protocolVersion = protocolRevision + "-" + fingerprint(reflect.TypeFor[*Client]())

// fingerprint sums up the methods of a type, and every field that they can carry.
func fingerprint(client reflect.Type) string {
	sum, seen := sha256.New(), map[reflect.Type]bool{}
	var add func(reflect.Type)
	add = func(t reflect.Type) {
		fmt.Fprintln(sum, t.Kind())
		if seen[t] {
			return
		}
		seen[t] = true
		switch t.Kind() {
		case reflect.Func:
			for _, passed := range slices.AppendSeq(slices.Collect(t.Ins()), t.Outs()) {
				add(passed)
			}
		case reflect.Struct:
			for field := range t.Fields() {
				if field.IsExported() {
					fmt.Fprintln(sum, field.Name, field.Tag)
					add(field.Type)
				}
			}
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			add(t.Elem())
		}
	}
	for method := range client.Methods() {
		fmt.Fprintln(sum, method.Name)
		add(method.Type)
	}
	return hex.EncodeToString(sum.Sum(nil)[:4])
}

type jsonCodec struct{}

func (jsonCodec) Name() string                       { return "json" }
func (jsonCodec) Marshal(v any) ([]byte, error)      { return json.Marshal(v) }
func (jsonCodec) Unmarshal(data []byte, v any) error { return json.Unmarshal(data, v) }

type nothing struct{}

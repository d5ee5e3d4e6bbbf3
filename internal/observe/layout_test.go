//go:build vm

package observe

import (
	"fmt"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// cName turns peerGID into peer_gid.
func cName(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")) }

// TestLayoutMatchesC has the compiler check each size, offset and constant.
func TestLayoutMatchesC(t *testing.T) {
	var source strings.Builder
	source.WriteString("#include <stddef.h>\n#include \"c/ledger.h\"\n")
	equal := func(expression string, value uint64) {
		fmt.Fprintf(&source, "_Static_assert(%s == %d, \"Go has %[2]d for %[1]s\");\n", expression, value)
	}
	var describe func(reflect.Type)
	describe = func(of reflect.Type) {
		switch of.Kind() {
		case reflect.Array:
			describe(of.Elem())
		case reflect.Struct:
			name := "struct " + cName(of.Name())
			equal("sizeof("+name+")", uint64(of.Size()))
			for field := range of.Fields() {
				equal(fmt.Sprintf("offsetof(%s, %s)", name, cName(field.Name)), uint64(field.Offset))
				describe(field.Type)
			}
		}
	}
	describe(reflect.TypeFor[ledger]())
	for call, name := range callNames[1:] {
		equal(strings.ToUpper(strings.TrimPrefix(name, "ibv_")), uint64(call+1))
	}
	for name, value := range map[string]uint64{
		"BUCKET_BITS": bucketBits, "POST_SEND": uint64(PostSend), "POLL_CQ": uint64(PollCQ), "REQ_NOTIFY_CQ": uint64(lastFailable), "GET_CQ_EVENT": uint64(GetCQEvent),
		"BEFORE_ARM": uint64(BeforeArm), "BEFORE_REPOST": uint64(BeforeRepost), "LATE_POLL": uint64(LatePoll), "SHORT_POLL": uint64(ShortPoll),
		"TOO_MANY_THREADS": uint64(TooManyThreads), "TOO_MANY_QUEUES": uint64(TooManyQueues), "UNKNOWN_QUEUE": uint64(UnknownQueue),
		"DIRECT_ACCESS": uint64(DirectAccess), "UNREADABLE_BUFFER": uint64(UnreadableBuffer), "OUT_OF_MEMORY": uint64(OutOfMemory),
		"UNSIGNALLED": uint64(Unsignalled), "TOO_MANY_SENDS": uint64(TooManySends), "TOO_MANY_RECEIVES": uint64(TooManyReceives),
		"BUFFER_CHANGED": uint64(BufferChanged), "SEND_REGION_FREED": uint64(SendRegionFreed), "RECEIVE_REGION_FREED": uint64(ReceiveRegionFreed),
	} {
		equal(name, value)
	}

	compiler := exec.CommandContext(t.Context(), "cc", "-fsyntax-only", "-x", "c", "-")
	compiler.Stdin = strings.NewReader(source.String())
	if out, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}

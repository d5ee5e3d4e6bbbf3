package native

import (
	"runtime"
	"sync"
	"testing"
)

// Collections stop the callers and move their stacks meanwhile.
func TestCallPassesThreeArguments(t *testing.T) {
	memcmp, err := NewLibrary("libc.so.6").Func("memcmp").address()
	if err != nil {
		t.Fatal(err)
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			var k Caller
			for i := range 20_000 {
				low, high := Address(&texts[0][0]), Address(&texts[1][0])
				if k.Call(memcmp, low, high, 3) != 0 || k.Call(memcmp, low, high, 4) >= 0 || k.callScheduled(memcmp, high, low, 4) <= 0 {
					t.Error("memcmp gave a wrong answer")
					return
				}
				if i%5000 == 0 {
					runtime.GC()
				}
			}
		})
	}
	callers.Wait()
}

var texts = [2][4]byte{{1, 2, 3, 4}, {1, 2, 3, 5}}

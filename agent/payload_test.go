package agent

import (
	"hash/crc32"
	"testing"

	"github.com/rdmactl/rdmactl/internal/control"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func testPattern(piece int) *pattern {
	return new(newPattern(&verbs.Region{Bytes: make([]byte, control.PatternPeriod+piece)}, 0, 1))
}

func TestEveryWrongByteIsFound(t *testing.T) {
	const start, size = control.PatternPeriod - 100, 3 * control.PatternPeriod
	sent := testPattern(size).bytes[start:][:size]
	receiver := testPattern(10) // its copy may be far shorter than a message
	if wrong := receiver.firstWrong(start, sent); wrong != -1 {
		t.Fatalf("byte %d of a sound payload is wrong", wrong)
	}
	for _, at := range []int{0, 99, 100, 109, 110, 111, control.PatternPeriod, size - 1} {
		sent[at] ^= 0x10
		if wrong := receiver.firstWrong(start, sent); wrong != at {
			t.Errorf("byte %d was changed, and %d was blamed", at, wrong)
		}
		sent[at] ^= 0x10
	}
	for slip := 1; slip <= 1<<20; slip *= 2 {
		if receiver.firstWrong(start+slip, sent) < 0 {
			t.Errorf("a slip of %d bytes goes unseen", slip)
		}
	}
}

const benchmarkSize, benchmarkSegment = 1 << 20, 128 << 10

// BenchmarkFillAndVerify takes the dearer way to send, which copies the payload.
func BenchmarkFillAndVerify(b *testing.B) {
	p, payload := testPattern(benchmarkSegment), make([]byte, benchmarkSize)
	b.SetBytes(benchmarkSize)
	for start := 0; b.Loop(); start += 7 {
		for at := 0; at < benchmarkSize; at += benchmarkSegment {
			piece, _ := p.piece(start+at, benchmarkSegment)
			copy(payload[at:], piece)
		}
		if p.firstWrong(start, payload) >= 0 {
			b.Fatal("the payload is wrong")
		}
	}
}

func BenchmarkChecksumTwice(b *testing.B) {
	table, payload := crc32.MakeTable(crc32.Castagnoli), testPattern(benchmarkSize).bytes[:benchmarkSize]
	b.SetBytes(benchmarkSize)
	for b.Loop() {
		crc32.Update(crc32.Checksum(payload, table), table, payload)
	}
}

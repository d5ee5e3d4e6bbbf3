package pattern

import (
	"hash/crc32"
	"testing"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

func testNoise(piece int) *Noise {
	bytes := make([]byte, NoisePeriod+piece)
	fillNoise(bytes, 1)
	return &Noise{region: &verbs.Region{Bytes: bytes}, bytes: bytes}
}

func TestEveryWrongByteIsFound(t *testing.T) {
	const start, size = NoisePeriod - 100, 3 * NoisePeriod
	sent := testNoise(size).bytes[start:][:size]
	receiver := testNoise(10) // its copy may be far shorter than a message
	if wrong := receiver.firstWrong(start, sent); wrong != -1 {
		t.Fatalf("byte %d of a sound payload is wrong", wrong)
	}
	for _, at := range []int{0, 99, 100, 109, 110, 111, NoisePeriod, size - 1} {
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
	p, payload := testNoise(benchmarkSegment), make([]byte, benchmarkSize)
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
	table, payload := crc32.MakeTable(crc32.Castagnoli), testNoise(benchmarkSize).bytes[:benchmarkSize]
	b.SetBytes(benchmarkSize)
	for b.Loop() {
		crc32.Update(crc32.Checksum(payload, table), table, payload)
	}
}

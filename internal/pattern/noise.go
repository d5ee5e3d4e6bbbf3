package pattern

import (
	"bytes"
	"encoding/binary"

	"github.com/rdmactl/rdmactl/internal/ondemand"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// NoisePeriod is prime, so that no power-of-two slip lands on the same bytes.
const NoisePeriod = 65521

// Noise is the source of every payload: seeded bytes that repeat. A message
// starts at a place of its own in it, so sending fills nothing, and checking is
// a comparison with the receiver's copy.
type Noise struct {
	region *verbs.Region
	offset int // it fills the region from here on
	bytes  []byte
}

// RegisterNoise makes a region with size bytes of noise, behind those that fetches land in.
func RegisterNoise(device verbs.Device, flags verbs.Access, landings, size int, seed uint64) (Noise, *verbs.Region, error) {
	var region *verbs.Region
	var err error
	if shared := ondemand.Of(device); shared != nil && landings == 0 && flags&verbs.HugePages == 0 {
		region, err = shared.RegisterConstant(seed, size, func(bytes []byte) { fillNoise(bytes, seed) })
	} else if region, err = device.Register(landings+size, verbs.LocalOnly|flags); err == nil {
		fillNoise(region.Bytes[landings:], seed)
	}
	if err != nil {
		return Noise{}, nil, err
	}
	return Noise{region, landings, region.Bytes[landings:]}, region, nil
}

func fillNoise(rest []byte, seed uint64) {
	var period [NoisePeriod + 7]byte
	for i := 0; i < NoisePeriod; i += 8 {
		binary.LittleEndian.PutUint64(period[i:], Mix(seed, uint64(i)))
	}
	for len(rest) > 0 {
		rest = rest[copy(rest, period[:NoisePeriod]):]
	}
}

func (n *Noise) piece(start, length int) ([]byte, verbs.SGE) {
	if start >= NoisePeriod {
		start %= NoisePeriod
	}
	return n.bytes[start : start+length], n.region.SGE(n.offset+start, length)
}

// firstWrong is the index of the first byte of data that differs from the
// Noise at start, or -1.
func (n *Noise) firstWrong(start int, data []byte) int {
	for done := 0; done < len(data); {
		want := n.bytes[(start+done)%NoisePeriod:]
		got := data[done:min(len(data), done+len(want))]
		if !bytes.Equal(got, want[:len(got)]) {
			for i := range got {
				if got[i] != want[i] {
					return done + i
				}
			}
		}
		done += len(got)
	}
	return -1
}

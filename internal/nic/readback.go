package nic

import (
	"time"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// ReadBack is what a driver leaves out when it is asked what a queue pair holds.
type ReadBack struct {
	Lacks, LacksOnRoCE Attributes
	Source             string
}

// Attributes is a set of a path's attributes.
type Attributes uint8

// The attributes.
const (
	MTU Attributes = 1 << iota
	AckTimeout
	Retry
	RNRRetry
	RNRDelay
	TrafficClass
	ServiceLevel
	FlowLabel
)

// On is what the driver leaves out on a link layer.
func (r ReadBack) On(infiniBand bool) Attributes {
	if infiniBand {
		return r.Lacks
	}
	return r.Lacks | r.LacksOnRoCE
}

// Unreported is what a device's answer says nothing of: what its driver is known to leave
// out, and on any driver what was set and has come back as 0.
func Unreported(device *verbs.Info, asked, held *verbs.Path) Attributes {
	lacks := Named(device.Driver).ReadBack.On(device.InfiniBand)
	got := values(held)
	for i, value := range values(asked) {
		if value != 0 && got[i] == 0 {
			lacks |= 1 << i
		}
	}
	return lacks
}

// values and names are in the order of the attributes.
func values(p *verbs.Path) [8]int {
	return [...]int{p.MTU, int(p.AckTimeout), int(p.Retry), int(p.RNRRetry), int(p.RNRDelay), int(p.TrafficClass), int(p.ServiceLevel), int(p.FlowLabel)}
}

var names = [...]string{"mtu", "ack_timeout_ns", "retry", "rnr_retry", "rnr_delay_ns", "traffic_class", "service_level", "flow_label"}

// Names spells the attributes as a result's from_qp does.
func (a Attributes) Names() (all []string) {
	for i, name := range names {
		if a&(1<<i) != 0 {
			all = append(all, name)
		}
	}
	return all
}

// Clear sets the attributes to 0.
func (a Attributes) Clear(p *verbs.Path) {
	clearIf(a&MTU, &p.MTU)
	clearIf(a&AckTimeout, &p.AckTimeout)
	clearIf(a&Retry, &p.Retry)
	clearIf(a&RNRRetry, &p.RNRRetry)
	clearIf(a&RNRDelay, &p.RNRDelay)
	clearIf(a&TrafficClass, &p.TrafficClass)
	clearIf(a&ServiceLevel, &p.ServiceLevel)
	clearIf(a&FlowLabel, &p.FlowLabel)
}

// RNRDelay is the path's, or 0 if it is among the attributes. No code stands for 0.
func (a Attributes) RNRDelay(p *verbs.Path) time.Duration {
	if a&RNRDelay != 0 {
		return 0
	}
	return p.RNRDelay.Duration()
}

func clearIf[T ~int | ~uint8 | ~uint32](in Attributes, value *T) {
	if in != 0 {
		*value = 0
	}
}

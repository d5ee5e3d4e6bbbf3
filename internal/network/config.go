package network

import (
	"cmp"
	"time"

	"github.com/rdmactl/rdmactl/internal/topology"
)

// Priorities is the number of priorities, which count from 0.
const Priorities = 8

// PriorityOf is that of a traffic class: the top three bits of its DSCP.
func PriorityOf(trafficClass uint8) uint8 { return trafficClass >> 5 }

// Control is a kind of congestion control.
type Control string

// The kinds.
const (
	NoControl Control = "none"
	DCQCN     Control = "dcqcn"
)

// Config is the settings of every switch and host. A size or a rate that is zero
// takes a default, which grows with the rate of the link.
type Config struct {
	PFC            bool
	Lossless       []int // priorities; none stands for all
	BufferSize     int   // shared by a switch's ports
	PauseThreshold int   // if zero, a share of the free buffer
	Routing        topology.Routing
	Polarised      bool // all switches hash alike
	Control        Control

	ECNMin, ECNMax int
	ECNProbability float64 // at ECNMax

	Gain          float64
	CNPInterval   time.Duration
	AlphaTimer    time.Duration
	IncreaseTimer time.Duration
	ByteCounter   int
	Increase      float64 // bits per second
}

// The defaults are those of Zhu et al., "Congestion Control for Large-Scale RDMA
// Deployments" (SIGCOMM 2015), whose links have the reference rate.
const (
	referenceRate    = 40e9
	referenceBuffer  = 12e6
	referenceECNMin  = 5e3
	referenceECNMax  = 200e3
	referenceStep    = 40e6
	referenceCounter = 10e6
)

// scaled keeps a slow link's default at the least that still makes sense.
func scaled(atReference, rate float64, least int) int {
	return max(least, int(min(atReference*rate/referenceRate, 1<<40)))
}

func (c *Config) buffer(rate float64) int {
	return cmp.Or(c.BufferSize, scaled(referenceBuffer, rate, 256*MaxPacket))
}

// marking is the depths of a lane between which the chance of a mark rises.
type marking struct{ from, to int }

func (c *Config) marking(rate float64) marking {
	from, to := scaled(referenceECNMin, rate, MaxPacket), scaled(referenceECNMax, rate, 8*MaxPacket)
	// A default gives way to the other bound, if that one is given.
	from = cmp.Or(c.ECNMin, min(from, cmp.Or(c.ECNMax, from)))
	return marking{from, cmp.Or(c.ECNMax, max(to, from))}
}

// IsLossless reports whether a priority is paused, and not dropped, when it fills a buffer.
func (c *Config) IsLossless(priority uint8) bool {
	for _, listed := range c.Lossless {
		if listed == int(priority) {
			return c.PFC
		}
	}
	return c.PFC && len(c.Lossless) == 0
}

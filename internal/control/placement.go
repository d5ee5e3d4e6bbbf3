package control

import "net/netip"

// Placement overrides the automatic choice of what a host runs on.
type Placement struct {
	Device   string
	Port     int          // 0 for the first active one
	Subnet   netip.Prefix // the zero value for any
	GIDIndex *int
	PKey     uint16 // 0 for any partition
	CPUs     []int  // one pinned poller each; none for one poller that floats
}

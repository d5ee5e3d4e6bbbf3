package verbs

import "net/netip"

// Port is one port of an RDMA device, as the kernel shows it.
type Port struct {
	Device    string `json:"device"`
	Number    int    `json:"port"`
	State     string `json:"state"` // such as ACTIVE or DOWN
	LinkLayer string `json:"link_layer"`
	Rate      string `json:"rate"`
	NUMANode  *int   `json:"numa_node"`
	Netdev    string `json:"netdev,omitempty"`
	NetdevMTU *int   `json:"netdev_mtu"`
	GIDs      []GID  `json:"gids"`
}

// GID is a filled slot of a port's table.
type GID struct {
	Index   int        `json:"index"`
	Address netip.Addr `json:"address"`
	Type    string     `json:"type"`
}

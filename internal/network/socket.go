package network

// Socket is where a network is plugged in. It has no exported member, so a public type
// can embed one and show its users nothing.
type Socket struct{ network **Network }

// NewSocket returns one that keeps its network in a variable.
func NewSocket(variable **Network) Socket { return Socket{variable} }

func (s Socket) plug(n *Network) { *s.network = n }

// Devices is whatever embeds a Socket.
type Devices interface{ plug(*Network) }

// Carry has the network carry everything that the devices send. They are its hosts, in order.
func (n *Network) Carry(devices Devices) { devices.plug(n) }

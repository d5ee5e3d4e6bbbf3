package plan

// Limits on a plan. Each is far above real use, and keeps a mistake from taking
// the machine's memory or the user's afternoon.
const (
	MaxHosts     = 4096
	MaxRails     = 16 // of one host
	MaxSwitches  = 4096
	MaxCables    = 1 << 15
	MaxCases     = 10_000
	MaxTraffic   = 50_000    // over all cases
	MaxCaseFlows = 1 << 20   // in one case
	MaxFlows     = 4_000_000 // over all cases
	MaxRepeat    = 10_000
)

// Limits on the topology that the vm lab builds.
const (
	MaxGuestSwitches = 64
	MaxGuestCables   = 512
)

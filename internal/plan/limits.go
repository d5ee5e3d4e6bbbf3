package plan

// Limits on a plan. Each is far above real use, and keeps a mistake from taking
// the machine's memory or the user's afternoon.
const (
	MaxHosts     = 4096
	MaxCases     = 10_000
	MaxTraffic   = 50_000    // over all cases
	MaxCaseFlows = 1 << 20   // in one case
	MaxFlows     = 4_000_000 // over all cases
	MaxRepeat    = 10_000
)

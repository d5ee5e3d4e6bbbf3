package hcleval

import "time"

// Limits on evaluation. Each is far above real use, and keeps a mistake from taking
// the machine's memory or the user's afternoon.
const (
	maxFileBytes = 1 << 20
	maxSpecBytes = 4 << 20
	maxTokens    = 250_000   // in a file
	maxNesting   = 256       // brackets, blocks and chained operators
	maxWork      = 2_000_000 // values handled by all expressions together
	maxExponent  = 1024      // of a number, in bits
	maxNameBytes = 256
	maxDuration  = 365 * 24 * time.Hour

	maxModuleUses  = 1024
	maxModuleDepth = 32
)

package messenger

import (
	"fmt"
	"time"

	"github.com/rdmactl/rdmactl/msgr"
)

// Failure is a cause with a sentence that explains it.
type Failure struct {
	Cause   msgr.Cause
	Message string
}

// Failf makes a Failure with a formatted message.
func Failf(cause msgr.Cause, format string, args ...any) *Failure {
	return &Failure{Cause: cause, Message: fmt.Sprintf(format, args...)}
}

// Trouble is the first thing that went wrong at an endpoint.
type Trouble struct {
	Failure
	Link int // or NoLink
	At   time.Duration
	// Flush marks a flushed request, which is the echo of an error elsewhere.
	// Any other trouble replaces it.
	Flush bool
}

// NoLink stands for the endpoint as a whole.
const NoLink = -1

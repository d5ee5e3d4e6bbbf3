package result

// Check is how one check block of a scenario ended. It passes only if every enabled case of
// the scenario passed, and its condition held.
type Check struct {
	Scenario string `json:"scenario"`
	Name     string `json:"name"`
	Status   Status `json:"status"`
	// Message says why it did not pass. If its condition failed, it has the values that were read.
	// If it passed, it has any warnings.
	Message string `json:"message,omitempty"`
	Rerun   string `json:"rerun,omitempty"`
}

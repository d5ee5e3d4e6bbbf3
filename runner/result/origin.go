package result

import "encoding/json"

// Origin is what a run was made from, besides its settings.
type Origin struct {
	// Commit is that of the Git repository that holds the spec. It is nil if there is none.
	Commit *Commit `json:"commit,omitempty"`
	// Variables have the spec's, but for those that are named in VariablesWithheld.
	Variables         map[string]json.RawMessage `json:"variables,omitempty"`
	VariablesWithheld []string                   `json:"variables_withheld,omitempty"`
	// Labels are the user's own. One that was given as a bare name has an empty value.
	Labels map[string]string `json:"labels,omitempty"`
}

// Commit is the state of a Git repository.
type Commit struct {
	ID string `json:"id"`
	// Dirty says that a tracked file had changed, or that a file of the spec was not tracked.
	Dirty bool `json:"dirty"`
}

package control

import "context"

// Experiment asks for one of package conformance's, on the device of one rail.
type Experiment struct {
	Rail int
	Name string
}

// Experiment implements Agent.
func (c *Client) Experiment(ctx context.Context, e Experiment) (string, error) {
	return call[string](ctx, c, "Experiment", e)
}

//go:build rxe && full

package conformance

import "testing"

func TestFullRXEConformsBetweenTwoDevices(t *testing.T) { conform(t, softRoCE, Experiments(), openRXE) }

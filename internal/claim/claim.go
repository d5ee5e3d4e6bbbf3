// Package claim keeps two runs from using one device unawares.
package claim

// The environment in which a lab starts an agent.
const (
	// RunVariable names the run. Agents of one run may share a device.
	RunVariable = "RDMACTL_RUN"
	// ShareVariable, if it is "true", lets the run share a device with others that say so too.
	ShareVariable = "RDMACTL_SHARE_DEVICE"
)

// ProgramMark is in the environment of a run's programs, so that they can be found.
const ProgramMark = "RDMACTL_PROGRAM=true"

// InUse is in the error of an agent whose device another run has claimed. Only an
// error's text reaches the controller.
const InUse = "is in use by another run"

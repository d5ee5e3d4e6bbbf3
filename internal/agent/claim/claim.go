// Package claim keeps two runs from using one device unawares.
package claim

// The environment in which a lab starts an agent.
const (
	// RunVariable names the run. Agents of one run may share a device.
	RunVariable = "RDMACTL_RUN"
	// ShareVariable, if it is "true", lets the run share a device with others that say so too.
	ShareVariable = "RDMACTL_SHARE_DEVICE"
)

// Package msgr is the front of the messenger: the parts that a program can extend, with
// the settings and ledgers that they touch.
//
//	policy.go    what a flow-control policy implements
//	credit.go    the credit rule; eager.go and unlimited.go are the other two policies
//	strategy.go  polling strategies
//	settings.go  the settings of one end of a connection
//	ledger.go    what an end knows about its own waiting
//	cause.go     the reasons that a case can fail
//	verbs/       the device interface, with libibverbs (ibv) and the simulator (sim) behind it
//
// The code that calls them, under internal/:
//
//	messenger  frames, segments, posts and polls
//	connect    joins two queue pairs, through the controller, TCP or rdma_cm
//	rules      what follows from the settings, such as the receives that a window needs
package msgr

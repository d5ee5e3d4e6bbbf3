//go:build !amd64

package latency

func counter() func() uint64 { return nil }

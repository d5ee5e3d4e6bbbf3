//go:build !linux

package guest

import "context"

// RunIfInit does nothing: only a Linux program can be a guest's init.
func RunIfInit() {}

func boot(context.Context, Options) (*Guest, error) { return nil, errPlatform }

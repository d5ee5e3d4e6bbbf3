//go:build !linux

package claim

import "errors"

var errNotLinux = errors.New("real agents run only on Linux")

// Take fails, since only Linux has devices to claim.
func Take(string) error { return errNotLinux }

// OtherRunOn fails, as Take does.
func OtherRunOn(string, string) (string, error) { return "", errNotLinux }

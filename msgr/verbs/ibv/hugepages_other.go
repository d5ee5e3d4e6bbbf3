//go:build !linux

package ibv

import "errors"

func mapHugePages(int) ([]byte, error) { return nil, errors.New("huge pages need Linux") }

package host

import (
	"fmt"
	"sync"

	"github.com/rdmactl/rdmactl/msgr/verbs"
)

// Wrapper puts something between a host and its device.
type Wrapper func(host string, device verbs.Device) verbs.Device

var wrappers sync.Map // of Wrapper, by name

// RegisterWrapper names a wrapper. It panics if the name is taken.
func RegisterWrapper(name string, w Wrapper) {
	if _, taken := wrappers.LoadOrStore(name, w); taken || name == "" {
		panic(fmt.Sprintf("agent: the device wrapper name %q is empty or taken", name))
	}
}

func lookupWrapper(name string) (Wrapper, error) {
	if name == "" {
		return func(_ string, device verbs.Device) verbs.Device { return device }, nil
	}
	w, ok := wrappers.Load(name)
	if !ok {
		return nil, fmt.Errorf("device wrapper %q is not registered in this program", name)
	}
	return w.(Wrapper), nil
}

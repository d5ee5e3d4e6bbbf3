package counters

import "github.com/rdmactl/rdmactl/msgr/verbs"

// Total adds up the counters of several devices, by name.
func Total(devices []verbs.Counters) verbs.Counters {
	if len(devices) == 1 {
		return devices[0]
	}
	total := verbs.Counters{}
	for _, counted := range devices {
		for name, value := range counted {
			total[name] += value
		}
	}
	return total
}

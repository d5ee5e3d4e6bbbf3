package ibv

import "github.com/safchain/ethtool"

// netdevStatistics reads what `ethtool -S` shows for an interface. Not every driver has any.
func netdevStatistics(name string) map[string]uint64 {
	statistics, _ := ethtool.Stats(name)
	return statistics
}

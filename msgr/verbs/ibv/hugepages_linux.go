package ibv

import (
	"fmt"

	"golang.org/x/sys/unix"
)

const (
	hugePageSize = 2 << 20
	hugePagePool = "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages"
)

// mapHugePages maps at least size zeroed bytes. The kernel reserves the pages at once, so
// a shortage shows here and not as a fault later.
func mapHugePages(size int) ([]byte, error) {
	pages := (size + hugePageSize - 1) / hugePageSize
	memory, err := unix.Mmap(-1, 0, pages*hugePageSize, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_HUGETLB|unix.MAP_HUGE_2MB)
	if err != nil {
		return nil, fmt.Errorf("this host has too few free huge pages of 2 MiB for a region of %s, which takes %d (%w): "+
			"as root, raise the number in %s, or do without huge_pages", byteCount(uint64(size)), pages, err, hugePagePool)
	}
	return memory, nil
}

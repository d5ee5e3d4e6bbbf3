package sim

import "golang.org/x/sys/unix"

// populate may fail, as on an old kernel. The pages then fault in one by one.
func populate(pages []byte) { _ = unix.Madvise(pages, unix.MADV_POPULATE_WRITE) }

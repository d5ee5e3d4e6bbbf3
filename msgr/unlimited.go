package msgr

import "time"

// unlimited is PolicyNone: only RNR retries hold the sender back.
type unlimited struct{}

func (unlimited) MaySend(Segment, time.Duration) bool { return true }

func (unlimited) Send(time.Duration) uint32 { return 0 }

func (unlimited) Update(bool, time.Duration) (uint32, bool) { return 0, false }

func (unlimited) Granted(uint32, time.Duration) {}

func (unlimited) Reposted(bool, time.Duration) {}

func (unlimited) Credits() Credits { return Credits{} }

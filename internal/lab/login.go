package lab

import (
	"context"
	"math/rand/v2"
	"strings"
	"time"
)

// loginsAtOnce is below the 10 at which a default sshd begins to drop them.
const loginsAtOnce = 8

// retryDroppedLogin tries again when an sshd hangs up before it has said a word,
// as a jump host does when many machines are reached through it at once.
func retryDroppedLogin(ctx context.Context, login func() error) error {
	const firstPause, lastPause = 250 * time.Millisecond, 8 * time.Second
	for pause := firstPause; ; pause *= 2 {
		err := login()
		if err == nil || pause > lastPause || !wasDropped(err.Error()) {
			return err
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(pause + rand.N(pause)):
		}
	}
}

// wasDropped leaves out a jump host that answered, and could not reach the machine.
func wasDropped(words string) bool {
	return strings.Contains(words, "_exchange_identification") && !strings.Contains(words, "open failed")
}

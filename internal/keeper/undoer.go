package keeper

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
)

// undoerVariable marks the process of an Undoer.
const undoerVariable = "RDMACTL_UNDOER"

// Undoer has a second process run the commands that this one still owes when it
// ends, however it ends. The zero value owes none.
type Undoer struct {
	mu     sync.Mutex
	owed   [][]string
	orders io.Writer // each is the whole of what is owed, as JSON
}

// Owe adds a command.
func (u *Undoer) Owe(argv []string) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.orders == nil {
		undoer := again("rdmactl-undoer", undoerVariable+"=true")
		orders, err := undoer.StdinPipe()
		if err == nil {
			err = startHelper(undoer)
		}
		if err != nil {
			return fmt.Errorf("starting the process that would undo it: %w", err)
		}
		u.orders = orders
	}
	u.owed = append(u.owed, argv)
	u.tell()
	return nil
}

// Settle takes back a command that Owe added.
func (u *Undoer) Settle(argv []string) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if at := slices.IndexFunc(u.owed, func(owed []string) bool { return slices.Equal(owed, argv) }); at >= 0 {
		u.owed = slices.Delete(u.owed, at, at+1)
		u.tell()
	}
}

// tell fails only if the other process was killed, and this one still means to pay.
func (u *Undoer) tell() { _ = json.NewEncoder(u.orders).Encode(u.owed) }

// RunIfUndoer does not return in the process of an Undoer.
func RunIfUndoer(run func(argv []string) error) {
	if os.Getenv(undoerVariable) == "" {
		return
	}
	_ = os.Unsetenv(undoerVariable)
	outliveSignals()
	var owed [][]string
	for orders := json.NewDecoder(os.Stdin); ; {
		var latest [][]string
		if orders.Decode(&latest) != nil {
			break
		}
		owed = latest
	}
	for _, argv := range slices.Backward(owed) {
		_ = run(argv) // nobody is left to tell
	}
	os.Exit(0)
}

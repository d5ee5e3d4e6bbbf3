package guest

import (
	"context"
	"fmt"
	"os"
	"testing"
)

// roleVariable makes the test binary play a part instead of running tests.
const roleVariable = "GUEST_TEST_ROLE"

func TestMain(m *testing.M) {
	RunIfInit()
	switch os.Getenv(roleVariable) {
	case "server": // init's process server, with its link on descriptor 3
		fmt.Fprintln(os.Stderr, serve(os.NewFile(3, "link")))
	case "controller": // what rdmactl vm does
		os.Unsetenv(roleVariable)
		status, err := Run(context.Background(), Options{Log: os.Stderr}, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
		if err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 125
		}
		os.Exit(status)
	default:
		m.Run()
	}
}

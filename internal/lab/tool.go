package lab

import (
	"fmt"
	"os/exec"
	"time"
)

// toolTimeout bounds a call of a scheduler's or an engine's command.
const toolTimeout = time.Minute

// needTools checks that a lab's programs are installed.
func needTools(debianPackage string, names ...string) error {
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("this lab needs %s, which is not in PATH: install it (the package %s on Debian)", name, debianPackage)
		}
	}
	return nil
}

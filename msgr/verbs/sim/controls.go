package sim

import (
	"fmt"
	"strings"

	"github.com/rdmactl/rdmactl/internal/nic"
	"github.com/rdmactl/rdmactl/internal/simhatch"
)

// hatch lets the sim lab find a device's controls. The alias keeps the field's name unexported.
type hatch = simhatch.Hatch

// controls is a device, as [simhatch.Controls].
type controls Device

func (c *controls) Imitate(model string) error {
	switch driver := nic.OfModel(model); {
	case driver.Name != "":
		c.nic = driver
	case model != "" && model != nic.Ideal:
		return fmt.Errorf("no NIC is named %q: there are %s", model, strings.Join(nic.Models(), ", "))
	}
	return nil
}

func (c *controls) Impaired() (dropped, delayed uint64) { return c.link.dropped, c.link.delayed }

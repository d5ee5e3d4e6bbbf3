package claim

import (
	"crypto/rand"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A deviceClaim is the name of an abstract Unix socket. Unlike a lock file
// it ends with its process, needs no directory that every user can write, and is
// seen from containers on the host's network. Nothing listens on the socket.
type deviceClaim struct {
	device, run string
	shared      bool
}

// Take claims a device for as long as this process lives.
func Take(device string) error {
	c := deviceClaim{device: device, run: os.Getenv(RunVariable), shared: os.Getenv(ShareVariable) == "true"}
	if c.run == "" {
		c.run = "agent-" + strconv.Itoa(os.Getpid())
	}
	_, err := c.take()
	return err
}

// take returns the descriptor that holds the claim.
func (c deviceClaim) take() (int, error) {
	// Looking first keeps a latecomer from disturbing the run that has the device.
	if err := c.check(); err != nil {
		return -1, err
	}
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, fmt.Errorf("locking %s: %w", c.device, err)
	}
	name := fmt.Sprintf("%s%s/%t/%.8s", c.prefix(), c.owner(), c.shared, rand.Text())
	if err = unix.Bind(fd, &unix.SockaddrUnix{Name: name}); err != nil {
		err = fmt.Errorf("locking %s: %w", c.device, err)
	} else {
		err = c.check() // of two that came at once, at least one sees the other
	}
	if err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// The parts are cut so that a name fits a socket address.
func (c deviceClaim) prefix() string { return fmt.Sprintf("@rdmactl/%.40s/", c.device) }
func (c deviceClaim) owner() string  { return fmt.Sprintf("%.40s", c.run) }

func (c deviceClaim) check() error {
	other, err := c.rival()
	if other == "" {
		return err
	}
	return fmt.Errorf("%s "+InUse+", %s (its controller's machine and process ID): "+
		"wait for it, or set share_device = true in the labs of both; if it has crashed, run `rdmactl destroy` there", c.device, other)
}

// rival names a run whose claim is in the way, if there is one.
func (c deviceClaim) rival() (string, error) {
	sockets, err := os.ReadFile("/proc/net/unix")
	if err != nil {
		return "", fmt.Errorf("looking for other runs on %s: %w", c.device, err)
	}
	for line := range strings.Lines(string(sockets)) {
		_, name, _ := strings.Cut(line, " "+c.prefix())
		other := strings.Split(name, "/")
		if len(other) == 3 && other[0] != c.owner() && (!c.shared || other[1] != "true") {
			return other[0], nil
		}
	}
	return "", nil
}

// OtherRunOn names a run, other than the given one, that has an agent on a device
// of this machine. It returns the empty string if there is none.
func OtherRunOn(device, run string) (string, error) {
	return deviceClaim{device: device, run: run}.rival()
}

// Package rdmacm is the little of librdmacm that package connect needs, loaded
// at run time. It negotiates for queue pairs that the caller owns and moves
// through their states itself. A channel and its IDs belong to one goroutine.
package rdmacm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"strconv"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/rdmactl/rdmactl/internal/abi"
	"github.com/rdmactl/rdmactl/internal/native"
	"github.com/rdmactl/rdmactl/msgr/verbs"
)

var (
	library = native.NewLibrary("librdmacm.so.1")

	rdmaCreateEventChannel  = library.Func("rdma_create_event_channel")
	rdmaDestroyEventChannel = library.Func("rdma_destroy_event_channel")
	rdmaGetCMEvent          = library.Func("rdma_get_cm_event")
	rdmaAckCMEvent          = library.Func("rdma_ack_cm_event")
	rdmaCreateID            = library.Func("rdma_create_id")
	rdmaDestroyID           = library.Func("rdma_destroy_id")
	rdmaBindAddr            = library.Func("rdma_bind_addr")
	rdmaListen              = library.Func("rdma_listen")
	rdmaResolveAddr         = library.Func("rdma_resolve_addr")
	rdmaResolveRoute        = library.Func("rdma_resolve_route")
	rdmaConnect             = library.Func("rdma_connect")
	rdmaAccept              = library.Func("rdma_accept")
	rdmaReject              = library.Func("rdma_reject")
	rdmaEstablish           = library.Func("rdma_establish")
	rdmaInitQPAttr          = library.Func("rdma_init_qp_attr")
)

const resolveTimeoutMillis = 10_000

// Channel delivers the events of its IDs.
type Channel struct {
	handle uintptr
	fd     int32
	ids    map[ID]struct{}
	bell   [2]int // a pipe, through which Interrupt reaches Next
}

// ID is a listener, or one end of a connection.
type ID struct{ handle uintptr }

// Open makes a channel.
func Open() (*Channel, error) {
	if err := library.Load(); err != nil {
		return nil, fmt.Errorf("cannot load librdmacm (package librdmacm1 on Debian, librdmacm on Fedora): %w", err)
	}
	handle, err := rdmaCreateEventChannel.New()
	if err != nil {
		return nil, fmt.Errorf("cannot open /dev/infiniband/rdma_cm, which needs the rdma_ucm module: %w", err)
	}
	c := &Channel{handle: handle, fd: native.At[abi.CMChannel](handle).FD, ids: map[ID]struct{}{}, bell: [2]int{-1, -1}}
	if err := errors.Join(unix.SetNonblock(int(c.fd), true), c.openBell()); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

func (c *Channel) openBell() error {
	syscall.ForkLock.RLock() // so that no child inherits the pipe
	defer syscall.ForkLock.RUnlock()
	err := unix.Pipe(c.bell[:])
	for i := 0; i < len(c.bell) && err == nil; i++ {
		unix.CloseOnExec(c.bell[i])
		err = unix.SetNonblock(c.bell[i], true)
	}
	return err
}

// Interrupt ends the wait of Next, or of the next call of it. Any goroutine may call it.
func (c *Channel) Interrupt() {
	_, _ = unix.Write(c.bell[1], []byte{0}) // a full pipe interrupts as well
}

// Close destroys the channel and every ID that it still has.
func (c *Channel) Close() error {
	var err error
	for id := range c.ids {
		err = errors.Join(err, c.Destroy(id))
	}
	rdmaDestroyEventChannel.Void(c.handle, 0)
	for _, fd := range c.bell {
		if fd >= 0 {
			err = errors.Join(err, unix.Close(fd))
		}
	}
	return err
}

// Destroy ends an ID, and its connection if it has one.
func (c *Channel) Destroy(id ID) error {
	delete(c.ids, id)
	return rdmaDestroyID.Do(id.handle)
}

func (c *Channel) newID() (ID, error) {
	var id ID
	if err := rdmaCreateID.Do(c.handle, uintptr(unsafe.Pointer(&id.handle)), 0, abi.PortSpaceTCP); err != nil {
		return id, err
	}
	c.ids[id] = struct{}{}
	return id, nil
}

// Listen accepts requests on a free port of ip, and returns the port. Here and
// in Resolve, a zone is an interface's index.
func (c *Channel) Listen(ip netip.Addr) (uint16, error) {
	id, err := c.newID()
	if err != nil {
		return 0, err
	}
	if err := rdmaBindAddr.Do(id.handle, uintptr(sockaddr(netip.AddrPortFrom(ip, 0)))); err != nil {
		return 0, fmt.Errorf("listen on %s: %w", ip, err)
	}
	const longestBacklog = 0
	if err := rdmaListen.Do(id.handle, longestBacklog); err != nil {
		return 0, err
	}
	return binary.BigEndian.Uint16(native.At[abi.CMID](id.handle).Port[:]), nil
}

// Resolve starts a connection, and leads to AddrResolved. The source address
// picks the device.
func (c *Channel) Resolve(from netip.Addr, to netip.AddrPort) (ID, error) {
	id, err := c.newID()
	if err != nil {
		return id, err
	}
	return id, rdmaResolveAddr.Do(id.handle, uintptr(sockaddr(netip.AddrPortFrom(from, 0))), uintptr(sockaddr(to)), resolveTimeoutMillis)
}

func sockaddr(address netip.AddrPort) unsafe.Pointer {
	ip, port := address.Addr(), [2]byte{byte(address.Port() >> 8), byte(address.Port())}
	if ip.Is4() {
		return unsafe.Pointer(&abi.SockaddrIn{Family: abi.FamilyIPv4, Port: port, Addr: ip.As4()})
	}
	scope, _ := strconv.ParseUint(ip.Zone(), 10, 32) // no zone is scope 0
	return unsafe.Pointer(&abi.SockaddrIn6{Family: abi.FamilyIPv6, Port: port, Addr: ip.As16(), Scope: uint32(scope)})
}

// ResolveRoute follows AddrResolved, and leads to RouteResolved.
func (id ID) ResolveRoute() error { return rdmaResolveRoute.Do(id.handle, resolveTimeoutMillis) }

// Connect follows RouteResolved, and leads to Response. It carries up to 56 bytes.
func (id ID) Connect(qp uint32, path verbs.Path, data []byte) error {
	return id.propose(rdmaConnect, qp, path, data)
}

// Accept answers a Request, and leads to Established.
func (id ID) Accept(qp uint32, path verbs.Path, data []byte) error {
	return id.propose(rdmaAccept, qp, path, data)
}

func (id ID) propose(call *native.Func, qp uint32, path verbs.Path, data []byte) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(&data[0])
	param := abi.CMParam{
		Data: native.Address(&data[0]), DataLen: uint8(len(data)), QP: qp,
		ResponderResources: path.PeerRdAtomic, InitiatorDepth: path.MaxRdAtomic,
		RetryCount: path.Retry, RNRRetryCount: path.RNRRetry,
	}
	return call.Do(id.handle, uintptr(unsafe.Pointer(&param)))
}

// Reject answers a Request.
func (id ID) Reject(data []byte) error {
	return rdmaReject.Do(id.handle, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)))
}

// Establish answers a Response, and completes the connection.
func (id ID) Establish() error { return rdmaEstablish.Do(id.handle) }

// PSNs are the first packet numbers that the protocol chose, known after a
// Request or a Response.
func (id ID) PSNs() (send, recv uint32, err error) {
	var mask int32
	receiving, sending := abi.QPAttr{State: abi.StateRTR}, abi.QPAttr{State: abi.StateRTS}
	err = errors.Join(
		rdmaInitQPAttr.Do(id.handle, uintptr(unsafe.Pointer(&receiving)), uintptr(unsafe.Pointer(&mask))),
		rdmaInitQPAttr.Do(id.handle, uintptr(unsafe.Pointer(&sending)), uintptr(unsafe.Pointer(&mask))),
	)
	const psnMask = 1<<24 - 1
	return sending.SQPSN & psnMask, receiving.RQPSN & psnMask, err
}

// EventKind says what happened to an ID.
type EventKind int32

// The events that callers tell apart.
const (
	AddrResolved  EventKind = abi.CMAddrResolved
	RouteResolved EventKind = abi.CMRouteResolved
	Request       EventKind = abi.CMConnectRequest // its ID is new
	Response      EventKind = abi.CMConnectResponse
	Established   EventKind = abi.CMEstablished
	rejected      EventKind = abi.CMRejected
)

// Event is an event that has been acknowledged.
type Event struct {
	ID     ID
	Kind   EventKind
	Data   []byte // from the peer, padded with zeros
	status int32
}

// The reasons for a rejection, from the InfiniBand specification.
const (
	rejectNoListener = 8
	rejectStale      = 10
	rejectByConsumer = 28
)

// Transient reports a rejection that may not happen again: the peer's backlog
// was full, or a kernel still remembers an earlier user of a queue pair's number.
func (e Event) Transient() bool {
	silent := len(bytes.TrimRight(e.Data, "\x00")) == 0
	return e.Kind == rejected && (e.status == rejectStale || e.status == rejectByConsumer && silent)
}

// Err words an event that ends an attempt to connect.
func (e Event) Err() error {
	what := fmt.Sprintf("rdma_cm event %d", e.Kind)
	switch e.Kind {
	case abi.CMAddrError:
		what = "the peer's address did not resolve"
	case abi.CMRouteError:
		what = "no route leads to the peer"
	case abi.CMUnreachable:
		what = "the peer did not answer"
	case abi.CMDisconnected:
		return errors.New("the peer disconnected")
	case abi.CMDeviceRemoval:
		return errors.New("the device was removed")
	case rejected:
		if e.status == rejectNoListener {
			return errors.New("nothing listens at the peer")
		}
		what = "the peer rejected the connection"
	}
	if e.status < 0 {
		return fmt.Errorf("%s: %w", what, native.Errno(e.status))
	}
	return fmt.Errorf("%s (status %d)", what, e.status)
}

// Next waits up to timeout for an event, and reports whether one came.
func (c *Channel) Next(timeout time.Duration) (Event, bool, error) {
	fds := []unix.PollFd{{Fd: c.fd, Events: unix.POLLIN}, {Fd: int32(c.bell[0]), Events: unix.POLLIN}}
	_, err := unix.Poll(fds, int(timeout.Milliseconds()))
	if fds[1].Revents != 0 {
		_, _ = unix.Read(c.bell[0], make([]byte, 256)) // what is left interrupts the next call
	}
	var handle uintptr
	if err == nil {
		err = rdmaGetCMEvent.Do(c.handle, uintptr(unsafe.Pointer(&handle)))
	}
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return Event{}, false, nil
	} else if err != nil {
		return Event{}, false, err
	}
	raw := native.At[abi.CMEvent](handle)
	event := Event{ID: ID{raw.ID}, Kind: EventKind(raw.Type), status: raw.Status}
	if raw.Param.Data != 0 {
		event.Data = bytes.Clone(unsafe.Slice(native.At[byte](raw.Param.Data), raw.Param.DataLen))
	}
	if event.Kind == Request {
		c.ids[event.ID] = struct{}{}
	}
	return event, true, rdmaAckCMEvent.Do(handle)
}

package net

import (
	gonet "net"
	"net/netip"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/loopcore"
)

// endpoint is one end of a connection: an IP address and a port, or a path if the port is negative.
type endpoint struct {
	address string
	port    int
}

func (e endpoint) sockaddr() (family int, sa unix.Sockaddr, err error) {
	if e.port < 0 {
		return unix.AF_UNIX, &unix.SockaddrUnix{Name: e.address}, nil
	}
	ip, err := netip.ParseAddr(e.address)
	if err != nil {
		return 0, nil, unix.EINVAL
	}
	if ip.Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: ip.As4(), Port: e.port}, nil
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: ip.As16(), Port: e.port, ZoneId: zoneIndex(ip.Zone())}, nil
}

func zoneIndex(zone string) uint32 {
	if zone == "" {
		return 0
	}
	if device, err := gonet.InterfaceByName(zone); err == nil {
		return uint32(device.Index)
	}
	index, _ := strconv.ParseUint(zone, 10, 32) // An unknown zone is no zone, as in libuv.
	return uint32(index)
}

// openFor gives the stream a descriptor that suits an endpoint.
func (s *Stream) openFor(e endpoint, ready func(loopcore.Events)) (unix.Sockaddr, error) {
	family, sa, err := e.sockaddr()
	if err != nil {
		return nil, err
	}
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err == nil {
		s.attach(fd, ready)
	}
	return sa, err
}

// connect starts connecting, from local if that has an address. It returns the
// call that failed; otherwise onConnect follows.
func (s *Stream) connect(remote, local endpoint) (syscall string, err error) {
	if s.connecting {
		return "connect", unix.EALREADY
	}
	_, sa, err := remote.sockaddr()
	if err == nil && s.fd < 0 { // With a descriptor, the kernel says what connecting again means.
		sa, err = s.openFor(remote, s.ready)
	}
	if err != nil {
		return "connect", err
	}
	if local.address != "" {
		if err := bindTo(s.fd, local); err != nil {
			return "bind", err
		}
	}
	switch err = unix.Connect(s.fd, sa); {
	case err == nil, err == unix.EINPROGRESS, err == unix.EINTR:
		s.connecting = true
		return "connect", s.update()
	case err == unix.ECONNREFUSED, remote.port < 0:
		// Known at once, but libuv holds it back until the pending phase.
		s.release()
		failure := err
		s.host.Loop().Pend(func() { s.notify(s.context, s.onConnect, failure) })
		return "", nil
	}
	return "connect", err
}

func bindTo(fd int, local endpoint) error {
	_, sa, err := local.sockaddr()
	if err != nil {
		return err
	}
	if err := unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_REUSEADDR, 1); err != nil {
		return err
	}
	return unix.Bind(fd, sa)
}

func (s *Stream) finishConnect() {
	errno, err := unix.GetsockoptInt(s.fd, unix.SOL_SOCKET, unix.SO_ERROR)
	if errno != 0 {
		err = unix.Errno(errno)
	}
	if err != nil {
		s.release()
	}
	s.connecting = false
	_ = s.update() // The descriptor is already watched, so this cannot fail.
	s.touch()
	s.notify(s.context, s.onConnect, err)
}

// adopt takes over a descriptor that someone else opened.
func (s *Stream) adopt(fd int) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		return err
	}
	if kind := stat.Mode & unix.S_IFMT; kind != unix.S_IFSOCK && kind != unix.S_IFIFO {
		return unix.ENOTSOCK
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return err
	}
	s.attach(fd, s.ready)
	return nil
}

// Swap puts the non-blocking fd in place of the stream's descriptor, which passes to the caller.
func (s *Stream) Swap(fd int) (old int, err error) {
	old = s.fd
	s.watcher.Stop()
	s.attach(fd, s.ready)
	return old, s.update()
}

// name describes one end of a TCP socket. For anything else the family is empty.
func (s *Stream) name(peer bool) (ip netip.Addr, family string, port int) {
	get := unix.Getsockname
	if peer {
		get = unix.Getpeername
	}
	sa, _ := get(s.fd) // A socket that is not connected has no name.
	switch sa := sa.(type) {
	case *unix.SockaddrInet4:
		return netip.AddrFrom4(sa.Addr), "IPv4", sa.Port
	case *unix.SockaddrInet6:
		return netip.AddrFrom16(sa.Addr), "IPv6", sa.Port
	}
	return netip.Addr{}, "", 0
}

// setOption ignores failure, as Node does: TCP's options mean nothing to a pipe.
func (s *Stream) setOption(level, option, value int) {
	_ = unix.SetsockoptInt(s.fd, level, option, value)
}

func (s *Stream) setKeepAlive(on bool, delaySeconds int) {
	s.setOption(unix.SOL_SOCKET, unix.SO_KEEPALIVE, flag(on))
	if on && delaySeconds > 0 {
		s.setOption(unix.IPPROTO_TCP, unix.TCP_KEEPIDLE, delaySeconds)
		s.setOption(unix.IPPROTO_TCP, unix.TCP_KEEPINTVL, 1)
		s.setOption(unix.IPPROTO_TCP, unix.TCP_KEEPCNT, 10)
	}
}

// typeOfService reads the socket's traffic class, after setting it if value is not negative.
func (s *Stream) typeOfService(value int) (int, error) {
	level, option := unix.IPPROTO_IP, unix.IP_TOS
	if _, family, _ := s.name(false); family == "IPv6" {
		level, option = unix.IPPROTO_IPV6, unix.IPV6_TCLASS
	}
	if value >= 0 {
		return value, unix.SetsockoptInt(s.fd, level, option, value)
	}
	return unix.GetsockoptInt(s.fd, level, option)
}

func flag(on bool) int {
	if on {
		return 1
	}
	return 0
}

package net

import (
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/loopcore"
)

// maxAcceptsPerTick lets a crowd in while the loop is busy with those already
// connected, without letting it hold the loop.
const maxAcceptsPerTick = 128

type listenOptions struct {
	backlog             int
	ipv6Only, reusePort bool
	addMode             os.FileMode // permissions to add to a unix socket's file
}

func (s *Stream) listen(at endpoint, options listenOptions) error {
	sa, err := s.openFor(at, s.accept)
	if err != nil {
		return err
	}
	s.setOption(unix.SOL_SOCKET, unix.SO_REUSEADDR, 1)
	s.setOption(unix.SOL_SOCKET, unix.SO_REUSEPORT, flag(options.reusePort))
	s.setOption(unix.IPPROTO_IPV6, unix.IPV6_V6ONLY, flag(options.ipv6Only))
	if err = unix.Bind(s.fd, sa); err == nil {
		err = s.ownFile(at, options.addMode)
	} else if err == unix.ENOENT {
		err = unix.EACCES // libuv's word for a missing folder
	}
	if err == nil {
		err = s.startAccepting(options.backlog)
	}
	if err != nil {
		s.release()
	}
	return err
}

// ownFile notes the file that binding made, if any, so that release removes it.
func (s *Stream) ownFile(at endpoint, addMode os.FileMode) error {
	if at.port >= 0 || strings.HasPrefix(at.address, "\x00") {
		return nil
	}
	s.file = at.address
	if addMode == 0 {
		return nil
	}
	info, err := os.Stat(s.file)
	if err != nil {
		return err
	}
	return os.Chmod(s.file, info.Mode()|addMode)
}

// listenOn listens on a socket that someone else bound.
func (s *Stream) listenOn(fd, backlog int) error {
	if _, err := unix.Getsockname(fd); err != nil {
		return unix.EINVAL
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return err
	}
	s.attach(fd, s.accept)
	err := s.startAccepting(backlog)
	if err != nil {
		s.release()
	}
	return err
}

// listenLike listens on the socket of another stream, through a descriptor of its own.
func (s *Stream) listenLike(other *Stream, backlog int) error {
	fd, err := unix.FcntlInt(uintptr(other.fd), unix.F_DUPFD_CLOEXEC, unix.Stderr+1)
	if err != nil {
		return err
	}
	if _, err := unix.Getsockname(fd); err != nil {
		_ = unix.Close(fd)
		return unix.EINVAL
	}
	return s.listenOn(fd, backlog)
}

func (s *Stream) startAccepting(backlog int) error {
	if err := unix.Listen(s.fd, backlog); err != nil {
		return err
	}
	s.reserveDescriptor()
	s.reading = true
	return s.update()
}

func (s *Stream) accept(loopcore.Events) {
	s.reserveDescriptor() // Another thread may have taken its place during turnAway.
	for accepted := 0; accepted < maxAcceptsPerTick && s.fd >= 0; accepted++ {
		fd, _, err := unix.Accept4(s.fd, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC)
		if err == unix.EMFILE || err == unix.ENFILE {
			s.turnAway()
		}
		if err != nil {
			return // Any other error concerns one connection, which has gone.
		}
		peer := &Stream{module: s.module, accepted: true}
		peer.attach(fd, peer.ready)
		s.host.Call(s.context, s.onConnection, s.owner, s.host.VM().ToValue(peer))
	}
}

// turnAway closes the connections that wait while the process has no descriptor
// for them. Left in the backlog they would hang, and keep the loop spinning.
func (s *Stream) turnAway() {
	s.releaseReserve()
	for range maxAcceptsPerTick {
		fd, _, err := unix.Accept4(s.fd, unix.SOCK_CLOEXEC)
		if err != nil {
			break
		}
		_ = unix.Close(fd)
	}
	s.reserveDescriptor()
}

func (m *module) reserveDescriptor() {
	if m.reserve < 0 {
		m.reserve, _ = unix.Open("/", unix.O_RDONLY|unix.O_CLOEXEC, 0) // On failure it stays -1 until the next try.
	}
}

func (m *module) releaseReserve() {
	if m.reserve >= 0 {
		_ = unix.Close(m.reserve)
		m.reserve = -1
	}
}

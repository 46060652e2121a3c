package intake

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// MaxPathLength is the kernel's limit on the path of a unix socket.
const MaxPathLength = len(unix.RawSockaddrUnix{}.Path) - 1

// Records hold file paths and can raise alerts, so only the owner and the group may connect.
const socketMode = 0o660

// Two reasons why a socket cannot be created.
var (
	ErrInUse       = errors.New("another agent is listening there; stop it or choose another path")
	ErrPathTooLong = fmt.Errorf("the kernel allows a socket's path %d bytes; choose a shorter one", MaxPathLength)
)

func listen(path string) (*net.UnixListener, error) {
	if len(path) > MaxPathLength {
		return nil, ErrPathTooLong
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, fmt.Errorf("%w; choose a folder that this user may write to", err)
	}
	if err := removeStale(path); err != nil {
		return nil, err
	}
	// bind copies the descriptor's mode, so the file is never open to others, even briefly.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = unix.Fchmod(int(fd), socketMode) })
	}}
	listener, err := config.Listen(context.Background(), "unix", path)
	if err != nil {
		return nil, fmt.Errorf("%w; choose a folder that this user may write to", errors.Unwrap(err))
	}
	// The umask has probably taken the group's right to write.
	if err := os.Chmod(path, socketMode); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener.(*net.UnixListener), nil
}

// removeStale removes the socket of an agent that died, and nothing else.
func removeStale(path string) error {
	info, err := os.Lstat(path)
	if err != nil {
		return nil // If it is more than absence, binding will say so.
	}
	if info.Mode().Type() != fs.ModeSocket {
		return errors.New("something that is not a socket is there; remove it or choose another path")
	}
	conn, err := net.Dial("unix", path)
	if err == nil {
		_ = conn.Close()
		return ErrInUse
	}
	if !errors.Is(err, unix.ECONNREFUSED) {
		return fmt.Errorf("%w; remove the socket or choose another path", errors.Unwrap(err))
	}
	return os.Remove(path)
}

// acceptQueued returns the connections that wait in the listener's queue, without blocking.
func acceptQueued(listener *net.UnixListener) (conns []*net.UnixConn) {
	raw, err := listener.SyscallConn()
	if err != nil {
		return nil
	}
	_ = raw.Control(func(fd uintptr) {
		_ = unix.Shutdown(int(fd), unix.SHUT_RD) // No more may join the queue.
		for {
			accepted, _, err := unix.Accept4(int(fd), unix.SOCK_CLOEXEC)
			if err != nil {
				return
			}
			file := os.NewFile(uintptr(accepted), "source")
			if conn, err := net.FileConn(file); err == nil {
				conns = append(conns, conn.(*net.UnixConn))
			}
			_ = file.Close()
		}
	})
	return conns
}

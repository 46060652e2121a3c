package tls

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	gonet "net"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/modules/net"
)

// drainLimit is how long a closed socket's last bytes may take to reach a peer that is slow to read.
const drainLimit = 2 * time.Minute

// session secures a socket. crypto/tls can only block, so goroutines run it
// between the real connection and a socket pair, whose other end the loop polls
// in the connection's place.
type session struct {
	wire, plain gonet.Conn
	secured     *tls.Conn
	cancel      context.CancelFunc
	sent        chan struct{} // closed when nothing more will be sent
	failure     atomic.Pointer[error]
}

func toConn(fd int) (gonet.Conn, error) {
	file := os.NewFile(uintptr(fd), "socket")
	defer file.Close()
	return gonet.FileConn(file)
}

func newSession(stream *net.Stream, config *tls.Config, server bool) (*session, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	fd, swapErr := stream.Swap(pair[0])
	wire, wireErr := toConn(fd)
	plain, plainErr := toConn(pair[1])
	s := &session{wire: wire, plain: plain, sent: make(chan struct{})}
	if err := errors.Join(swapErr, wireErr, plainErr); err != nil {
		s.release()
		return nil, err
	}
	if server {
		s.secured = tls.Server(wire, config)
	} else {
		s.secured = tls.Client(wire, config)
	}
	return s, nil
}

func (s *session) release() {
	for _, conn := range []gonet.Conn{s.wire, s.plain} {
		if conn != nil {
			_ = conn.Close()
		}
	}
}

// run shakes hands, reports how that went, and then relays until the loop's end of the pair stops writing.
func (s *session) run(ctx context.Context, shaken func(error)) {
	defer close(s.sent)
	err := s.secured.HandshakeContext(ctx)
	shaken(err)
	if err != nil {
		return
	}
	go s.receive()
	if _, err := io.Copy(s.secured, s.plain); err != nil {
		_ = s.plain.(*gonet.UnixConn).CloseRead() // The program's next write fails with EPIPE.
		return
	}
	_ = s.secured.CloseWrite() // A peer that has gone needs no goodbye.
}

func (s *session) receive() {
	// Like Node, take a close without TLS's goodbye for an ordinary end.
	if _, err := io.Copy(s.plain, s.secured); err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		s.failure.Store(&err)
	}
	_ = s.plain.(*gonet.UnixConn).CloseWrite()
}

// drain waits for what the program wrote to be sent, and then ends the session.
func (s *session) drain() {
	s.cancel()
	limit := time.AfterFunc(drainLimit, s.release)
	<-s.sent
	limit.Stop()
	s.release()
}

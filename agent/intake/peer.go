package intake

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// peer is the process at the other end of a connection.
type peer struct {
	// proc is its folder under /proc, which does not exist if it is in a PID namespace out of sight.
	proc    string
	cgroups string
}

func peerOf(raw syscall.RawConn) peer {
	pid := 0
	_ = raw.Control(func(fd uintptr) {
		if credentials, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
			pid = int(credentials.Pid)
		}
	})
	return peer{proc: "/proc/" + strconv.Itoa(pid), cgroups: "/sys/fs/cgroup"}
}

// stopped reports whether the process is seen to be held by a signal, a debugger or a cgroup freezer.
func (p peer) stopped() bool {
	// The state follows the command's name, which may itself have brackets.
	stat := contents(p.proc, "stat")
	if rest := stat[bytes.LastIndexByte(stat, ')')+1:]; len(rest) > 1 && (rest[1] == 'T' || rest[1] == 't') {
		return true
	}
	for line := range strings.Lines(string(contents(p.proc, "cgroup"))) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		if controller, group, _ := strings.Cut(rest, ":"); p.frozen(controller, group) {
			return true
		}
	}
	return false
}

func (p peer) frozen(controller, group string) bool {
	switch controller {
	case "freezer": // cgroup v1
		return bytes.HasPrefix(contents(p.cgroups, "freezer", group, "freezer.state"), []byte("FR"))
	case "": // cgroup v2, alone or beside v1
		return bytes.Contains(contents(p.cgroups, group, "cgroup.events"), []byte("frozen 1")) ||
			bytes.Contains(contents(p.cgroups, "unified", group, "cgroup.events"), []byte("frozen 1"))
	}
	return false
}

// contents is empty for a file that cannot be read.
func contents(path ...string) []byte {
	b, _ := os.ReadFile(filepath.Join(path...))
	return b
}

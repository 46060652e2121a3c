package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/agent/intake"
	"github.com/loopscope/loopscope/instrument/nodeprobe"
)

const (
	socketName = "agent.sock"
	// A package.json above the folder may say that .js files are ES modules.
	probeName = "probe.cjs"
)

// workspace is a temporary folder for a private socket and the probe. It is made on first use.
type workspace struct {
	mu  sync.Mutex
	dir *os.File
}

func (w *workspace) path(name string) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dir == nil {
		path, err := MakeTempDir()
		if err != nil {
			return "", err
		}
		if w.dir, err = os.Open(path); err != nil {
			return "", err
		}
		// Node dies if it cannot read its preload, so a command that changes user must still reach it.
		_ = w.dir.Chmod(0o711)
		// systemd-tmpfiles spares a locked folder.
		_ = unix.Flock(int(w.dir.Fd()), unix.LOCK_SH|unix.LOCK_NB)
	}
	return filepath.Join(w.dir.Name(), name), nil
}

// MakeTempDir makes a private folder. It passes over a TMPDIR that is read-only or too long for a socket.
func MakeTempDir() (string, error) {
	var failures []error
	for _, parent := range []string{os.TempDir(), "/tmp", "/dev/shm"} {
		parent, _ = filepath.Abs(parent)
		if len(filepath.Join(parent, "loopscope-4294967295", socketName)) > intake.MaxPathLength {
			continue
		}
		path, err := os.MkdirTemp(parent, "loopscope-")
		if err == nil {
			return path, nil
		}
		failures = append(failures, err)
	}
	return "", fmt.Errorf("cannot make a temporary folder; set TMPDIR to one that this user may write to: %w", errors.Join(failures...))
}

// probe returns the path of the Node preload, and writes it if it is not there.
func (w *workspace) probe() (string, error) {
	path, err := w.path(probeName)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	return path, WriteProbe(path)
}

func (w *workspace) remove() {
	if w.dir != nil {
		_ = os.RemoveAll(w.dir.Name())
		_ = w.dir.Close()
	}
}

// WriteProbe writes the Node preload in one step, so that a service that starts meanwhile never reads half of it.
func WriteProbe(path string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		// Renaming would replace the link or the device itself.
		return os.WriteFile(path, nodeprobe.Script(), 0o644)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".probe-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(nodeprobe.Script())
	if err := errors.Join(err, draft.Chmod(0o644), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// defaultSockets returns the socket that an ordinary user's sources can be
// told of in advance, if it can be had, and then "" for a private one.
func defaultSockets() []string {
	dir := "/tmp/loopscope-" + strconv.Itoa(os.Getuid())
	if runtime := os.Getenv("XDG_RUNTIME_DIR"); filepath.IsAbs(runtime) {
		dir = filepath.Join(runtime, "loopscope")
	}
	path := filepath.Join(dir, socketName)
	_ = os.Mkdir(dir, 0o750)
	// Anyone can make a folder in /tmp, and whoever owns it can swap the socket.
	info, err := os.Lstat(dir)
	if err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() || len(path) > intake.MaxPathLength {
		return []string{""}
	}
	return []string{path, ""}
}

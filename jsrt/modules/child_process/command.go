// Package child_process is the Go half of the module of that name. Call it on the loop's goroutine.
package child_process

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/syserr"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// What a command's Stdio holds in place of a descriptor to share.
const (
	stdioPipe   = -1
	stdioIgnore = -2
)

// defaultPath is searched when the child's environment has no PATH.
const defaultPath = "/usr/bin:/bin"

// Bind makes the Go half of the module.
func Bind(h host.Host) *goja.Object {
	object := work.Offer(h, map[string]work.Operation{"run": run})
	work.Define(h, object, "spawn", spawn)
	_ = object.Set("PIPE", stdioPipe)
	_ = object.Set("IGNORE", stdioIgnore)
	return object
}

// command is what command.js makes of the user's arguments.
type command struct {
	file, dir string
	args, env []string
	stdio     []int
	sys       syscall.SysProcAttr
}

func commandOf(a work.Args) *command {
	vm := a.Host.VM()
	object := a.Argument(0).ToObject(vm)
	c := &command{file: object.Get("file").String(), dir: object.Get("cwd").String()}
	for name, list := range map[string]any{"args": &c.args, "env": &c.env, "stdio": &c.stdio} {
		if err := vm.ExportTo(object.Get(name), list); err != nil {
			panic(vm.NewGoError(err))
		}
	}
	c.sys.Setsid = object.Get("detached").ToBoolean()
	if uid, gid := object.Get("uid"), object.Get("gid"); goja.IsNumber(uid) || goja.IsNumber(gid) {
		c.sys.Credential = &syscall.Credential{
			Uid: idOr(uid, os.Getuid()), Gid: idOr(gid, os.Getgid()), NoSetGroups: os.Geteuid() != 0,
		}
	}
	return c
}

func idOr(v goja.Value, absent int) uint32 {
	if goja.IsNumber(v) {
		return uint32(v.ToInteger())
	}
	return uint32(absent)
}

// start returns the process and, for each entry of stdio, our end of its pipe or -1.
// The pipes are socket pairs, as in Node, and our ends do not block.
func (c *command) start() (process *os.Process, pipes []int, err error) {
	var lent []int
	defer func() {
		closeAll(lent)
		if err != nil {
			closeAll(pipes)
		}
	}()
	files := make([]uintptr, len(c.stdio))
	for i, fd := range c.stdio {
		ours := -1
		switch {
		case fd == stdioPipe:
			pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
			if err != nil {
				return nil, pipes, err
			}
			ours, fd = pair[0], pair[1]
			lent = append(lent, fd)
			_ = unix.SetNonblock(ours, true) // It cannot fail on a descriptor just made.
		case fd == stdioIgnore && i <= syscall.Stderr:
			if fd, err = unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err != nil {
				return nil, pipes, err
			}
			lent = append(lent, fd)
		case fd == stdioIgnore:
			fd = -1
		}
		files[i], pipes = uintptr(fd), append(pipes, ours)
	}

	path, err := c.find()
	if err != nil {
		return nil, pipes, err
	}
	attr := &syscall.ProcAttr{Dir: c.dir, Env: c.env, Files: files, Sys: &c.sys}
	pid, err := syscall.ForkExec(path, c.args, attr)
	if err == unix.ENOEXEC { // A script with no "#!" line is the shell's, as it is to execvp.
		pid, err = syscall.ForkExec("/bin/sh", append([]string{"/bin/sh", path}, c.args[1:]...), attr)
	}
	if err == nil {
		process, err = os.FindProcess(pid)
	}
	return process, pipes, err
}

// find searches the child's PATH from the child's directory, where exec.LookPath would use ours.
func (c *command) find() (string, error) {
	if strings.Contains(c.file, "/") {
		return c.file, nil
	}
	search, failure := defaultPath, unix.ENOENT
	for _, variable := range c.env {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			search = value
		}
	}
	for directory := range strings.SplitSeq(search, ":") {
		path := filepath.Join(directory, c.file)
		seen := path
		if !filepath.IsAbs(path) {
			seen = filepath.Join(c.dir, path)
		}
		if info, err := os.Stat(seen); err == nil {
			if !info.IsDir() && unix.Access(seen, unix.X_OK) == nil {
				return path, nil
			}
			failure = unix.EACCES
		}
	}
	return "", failure
}

func closeAll(fds []int) {
	for _, fd := range fds {
		if fd >= 0 {
			_ = unix.Close(fd)
		}
	}
}

// failure is Node's error for a child that could not be run, such as "spawn git ENOENT".
func (c *command) failure(call string, err error) *host.Error {
	code, errno := syserr.Code(err)
	call += " " + c.file
	return &host.Error{
		Message: call + " " + code,
		Props:   map[string]any{"code": code, "errno": errno, "syscall": call, "path": c.file},
	}
}

// wait reaps the process, and returns its exit code or the name of the signal that ended it. The other is nil.
func wait(process *os.Process) (code, signal any) {
	state, err := process.Wait()
	if err != nil {
		return nil, nil
	}
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return nil, unix.SignalName(status.Signal())
	}
	return state.ExitCode(), nil
}

// spawn(command, onExit) returns {pid, pipes, kill, ref, unref}, or {error}.
func spawn(a work.Args) goja.Value {
	h, c, onExit := a.Host, commandOf(a), a.Argument(1)
	vm, loop, context := h.VM(), h.Loop(), h.Context()
	process, pipes, err := c.start()
	if err != nil {
		return vm.ToValue(map[string]any{"error": c.failure("spawn", err).Value(vm)})
	}
	hold, pid := loop.Hold(), process.Pid
	go func() {
		code, signal := wait(process)
		loop.Post(func() {
			hold.Release()
			h.Call(context, onExit, vm.ToValue(code), vm.ToValue(signal))
		})
	}()
	kill := func(signal int) bool { return process.Signal(syscall.Signal(signal)) == nil }
	return vm.ToValue(map[string]any{"pid": pid, "pipes": pipes, "kill": kill, "ref": hold.Ref, "unref": hold.Unref})
}

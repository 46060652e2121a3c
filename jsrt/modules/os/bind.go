// Package os is the Go half of the os and tty modules. Call it on the loop's goroutine.
package os

import (
	"net"
	"os/user"
	"runtime"
	"syscall"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/syserr"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// Bind makes the Go half of the modules.
func Bind(h host.Host) *goja.Object {
	vm := h.VM()
	object := vm.NewObject()
	for name, fn := range map[string]func(work.Args) goja.Value{
		"uname": uname, "sysinfo": sysinfo, "user": currentUser, "addresses": addresses,
		"getPriority": getPriority, "setPriority": setPriority,
		"signals": signals, "errno": errno,
		"parallelism": func(work.Args) goja.Value { return vm.ToValue(runtime.NumCPU()) },
		"isatty":      func(a work.Args) goja.Value { return vm.ToValue(term.IsTerminal(a.Int(0))) },
	} {
		work.Define(h, object, name, fn)
	}
	return object
}

// check throws err, if there is one, as the failure of a system call.
func check(a work.Args, call string, err error) {
	if err != nil {
		panic(syserr.New(err, call).Value(a.Host.VM()))
	}
}

func uname(a work.Args) goja.Value {
	var u unix.Utsname
	check(a, "uname", unix.Uname(&u))
	text := unix.ByteSliceToString
	return a.Host.VM().ToValue(map[string]any{
		"type": text(u.Sysname[:]), "hostname": text(u.Nodename[:]), "release": text(u.Release[:]),
		"version": text(u.Version[:]), "machine": text(u.Machine[:]),
	})
}

func sysinfo(a work.Args) goja.Value {
	var s unix.Sysinfo_t
	check(a, "sysinfo", unix.Sysinfo(&s))
	load := func(i int) float64 { return float64(s.Loads[i]) / (1 << unix.SI_LOAD_SHIFT) }
	vm := a.Host.VM()
	return vm.ToValue(map[string]any{"uptime": s.Uptime, "load": vm.NewArray(load(0), load(1), load(2))})
}

func currentUser(a work.Args) goja.Value {
	u, err := user.Current()
	check(a, "getpwuid", err)
	return a.Host.VM().ToValue(map[string]any{"uid": u.Uid, "gid": u.Gid, "username": u.Username, "homedir": u.HomeDir})
}

// addresses lists those of the interfaces that are running.
func addresses(a work.Args) goja.Value {
	interfaces, err := net.Interfaces()
	check(a, "getifaddrs", err)
	var list []any
	for _, device := range interfaces {
		if device.Flags&net.FlagRunning == 0 {
			continue
		}
		found, err := device.Addrs()
		check(a, "getifaddrs", err)
		for _, address := range found {
			if network, ok := address.(*net.IPNet); ok {
				list = append(list, map[string]any{
					"name": device.Name, "index": device.Index, "mac": device.HardwareAddr.String(),
					"address": network.IP.String(), "netmask": net.IP(network.Mask).String(), "cidr": network.String(),
					"internal": device.Flags&net.FlagLoopback != 0, "linkLocal": network.IP.IsLinkLocalUnicast(),
				})
			}
		}
	}
	return a.Host.VM().NewArray(list...)
}

// getPriority(pid)
func getPriority(a work.Args) goja.Value {
	raw, err := unix.Getpriority(unix.PRIO_PROCESS, a.Int(0))
	check(a, "getpriority", err)
	return a.Host.VM().ToValue(20 - raw) // The kernel answers so, to keep clear of negative numbers.
}

// setPriority(pid, niceness)
func setPriority(a work.Args) goja.Value {
	check(a, "setpriority", unix.Setpriority(unix.PRIO_PROCESS, a.Int(0), a.Int(1)))
	return goja.Undefined()
}

func signals(a work.Args) goja.Value {
	return numbered(a, func(n int) string { return unix.SignalName(syscall.Signal(n)) })
}

func errno(a work.Args) goja.Value {
	return numbered(a, func(n int) string { return unix.ErrnoName(syscall.Errno(n)) })
}

// numbered maps names to numbers, for the small numbers that have one.
func numbered(a work.Args, nameOf func(int) string) goja.Value {
	object := a.Host.VM().CreateObject(nil)
	for n := range 256 {
		if name := nameOf(n); name != "" {
			_ = object.Set(name, n)
		}
	}
	return object
}

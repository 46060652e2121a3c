// Package syserr words the operating system's errors as Node does. Any goroutine may call it.
package syserr

import (
	"errors"
	"io/fs"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
)

// unknownErrno is the number that Node gives an error which has none.
const unknownErrno = -4094

// New describes the failure of a system call on up to two paths, such as
// "ENOENT: no such file or directory, open 'a.txt'".
func New(err error, call string, path ...string) *host.Error {
	code, errno := Code(err)
	message := code + ": " + Describe(err) + ", " + call
	props := map[string]any{"code": code, "errno": errno, "syscall": call}
	if len(path) > 0 {
		message += " '" + path[0] + "'"
		props["path"] = path[0]
	}
	if len(path) > 1 {
		message += " -> '" + path[1] + "'"
		props["dest"] = path[1]
	}
	return &host.Error{Message: message, Props: props}
}

// Code returns the name of the system error within err, and its number, which Node makes negative.
func Code(err error) (code string, errno int) {
	number := errnoOf(err)
	if name := unix.ErrnoName(number); name != "" {
		return name, -int(number)
	}
	return "UNKNOWN", unknownErrno
}

// Describe returns the short text for the system error within err.
func Describe(err error) string {
	switch number := errnoOf(err); number {
	case 0:
		return err.Error()
	case unix.EADDRNOTAVAIL:
		return "address not available"
	case unix.EBUSY:
		return "resource busy or locked"
	case unix.EEXIST:
		return "file already exists"
	case unix.EIO:
		return "i/o error"
	case unix.EISDIR:
		return "illegal operation on a directory"
	case unix.ELOOP:
		return "too many symbolic links encountered"
	case unix.ENAMETOOLONG:
		return "name too long"
	case unix.ENFILE:
		return "file table overflow"
	case unix.ENOMEM:
		return "not enough memory"
	case unix.ENOTCONN:
		return "socket is not connected"
	case unix.ESPIPE:
		return "invalid seek"
	case unix.EXDEV:
		return "cross-device link not permitted"
	default:
		return strings.ToLower(number.Error())
	}
}

func errnoOf(err error) syscall.Errno {
	var number syscall.Errno
	switch {
	case errors.As(err, &number):
		return number
	case errors.Is(err, fs.ErrNotExist):
		return unix.ENOENT
	case errors.Is(err, fs.ErrClosed):
		return unix.EBADF
	}
	return 0
}

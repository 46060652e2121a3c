// Package fs is the Go half of the fs module. Its operations read their
// arguments on the loop's goroutine; their jobs run on any.
package fs

import (
	"math"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/syserr"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// Bind makes the Go half of the module.
func Bind(h host.Host) *goja.Object {
	object := work.Offer(h, map[string]work.Operation{
		"open": open, "read": read, "write": write, "readFile": readFile, "writeFile": writeFile,
		"stat": stat, "statfs": statfs, "exists": exists,
		"readdir": readdir, "mkdir": mkdir, "mkdtemp": mkdtemp, "rm": rm, "copyFile": copyFile, "cp": cp,
		"readlink": readlink, "realpath": realpath, "utimes": utimes, "futimes": futimes,

		"access":   onPath("access", func(p string, mode, _ int) error { return unix.Access(p, uint32(mode)) }),
		"chmod":    onPath("chmod", func(p string, mode, _ int) error { return unix.Chmod(p, uint32(mode)) }),
		"chown":    onPath("chown", unix.Chown),
		"lchown":   onPath("lchown", unix.Lchown),
		"rmdir":    onPath("rmdir", func(p string, _, _ int) error { return unix.Rmdir(p) }),
		"truncate": onPath("open", func(p string, size, _ int) error { return unix.Truncate(p, int64(size)) }),
		"unlink":   onPath("unlink", func(p string, _, _ int) error { return unix.Unlink(p) }),

		"link":    onPaths("link", unix.Link),
		"rename":  onPaths("rename", unix.Rename),
		"symlink": onPaths("symlink", unix.Symlink),

		"close":     onDescriptor("close", func(fd, _, _ int) error { return unix.Close(fd) }),
		"fchmod":    onDescriptor("fchmod", func(fd, mode, _ int) error { return unix.Fchmod(fd, uint32(mode)) }),
		"fchown":    onDescriptor("fchown", unix.Fchown),
		"fdatasync": onDescriptor("fdatasync", func(fd, _, _ int) error { return unix.Fdatasync(fd) }),
		"fsync":     onDescriptor("fsync", func(fd, _, _ int) error { return unix.Fsync(fd) }),
		"ftruncate": onDescriptor("ftruncate", func(fd, size, _ int) error { return unix.Ftruncate(fd, int64(size)) }),
	})
	work.Define(h, object, "watch", watch)
	_ = object.Set("constants", constants(h.VM()))
	return object
}

// failure words err as Node does, and passes nil through.
func failure(err error, call string, path ...string) error {
	if err == nil {
		return nil
	}
	return syserr.New(err, call, path...)
}

// onPath is an operation that takes a path and up to two integers, and has no result.
func onPath(call string, do func(path string, x, y int) error) work.Operation {
	return func(a work.Args) host.Job {
		path, x, y := a.String(0), a.Int(1), a.Int(2)
		return func() (host.Result, error) { return nil, failure(do(path, x, y), call, path) }
	}
}

// onPaths is an operation that takes two paths and has no result.
func onPaths(call string, do func(from, to string) error) work.Operation {
	return func(a work.Args) host.Job {
		from, to := a.String(0), a.String(1)
		return func() (host.Result, error) { return nil, failure(do(from, to), call, from, to) }
	}
}

// onDescriptor is an operation that takes a descriptor and up to two integers, and has no result.
func onDescriptor(call string, do func(fd, x, y int) error) work.Operation {
	return func(a work.Args) host.Job {
		fd, x, y := a.Int(0), a.Int(1), a.Int(2)
		return func() (host.Result, error) { return nil, failure(do(fd, x, y), call) }
	}
}

// findPath is the job of an operation (path, encoding) whose result is another path.
func findPath(a work.Args, find func(string) (string, error)) host.Job {
	path, decode := a.String(0), a.Decoder(1)
	return func() (host.Result, error) {
		found, err := find(path)
		return func() goja.Value { return decode([]byte(found)) }, err
	}
}

// times reads the second and third arguments, which are in seconds, to the microsecond.
func times(a work.Args) []unix.Timeval {
	at := func(i int) unix.Timeval {
		return unix.NsecToTimeval(int64(math.Round(a.Argument(i).ToFloat()*1e6)) * 1e3)
	}
	return []unix.Timeval{at(1), at(2)}
}

// utimes(path, atime, mtime, follow)
func utimes(a work.Args) host.Job {
	path, when := a.String(0), times(a)
	call, set := "utime", unix.Utimes
	if !a.Bool(3) {
		call, set = "lutime", unix.Lutimes
	}
	return func() (host.Result, error) { return nil, failure(set(path, when), call, path) }
}

// futimes(fd, atime, mtime)
func futimes(a work.Args) host.Job {
	fd, when := a.Int(0), times(a)
	return func() (host.Result, error) { return nil, failure(unix.Futimes(fd, when), "futime") }
}

// The flags of copyFile.
const (
	copyExclusive = 1 << iota
	copyClone
	copyCloneOnly
)

func constants(vm *goja.Runtime) *goja.Object {
	object := vm.CreateObject(nil)
	for _, c := range []struct {
		name  string
		value int
	}{
		{"O_RDONLY", unix.O_RDONLY}, {"O_WRONLY", unix.O_WRONLY}, {"O_RDWR", unix.O_RDWR},
		{"O_CREAT", unix.O_CREAT}, {"O_EXCL", unix.O_EXCL}, {"O_NOCTTY", unix.O_NOCTTY}, {"O_TRUNC", unix.O_TRUNC},
		{"O_APPEND", unix.O_APPEND}, {"O_DIRECTORY", unix.O_DIRECTORY}, {"O_NOATIME", unix.O_NOATIME},
		{"O_NOFOLLOW", unix.O_NOFOLLOW}, {"O_SYNC", unix.O_SYNC}, {"O_DSYNC", unix.O_DSYNC},
		{"O_DIRECT", unix.O_DIRECT}, {"O_NONBLOCK", unix.O_NONBLOCK},
		{"S_IFMT", unix.S_IFMT}, {"S_IFREG", unix.S_IFREG}, {"S_IFDIR", unix.S_IFDIR}, {"S_IFCHR", unix.S_IFCHR},
		{"S_IFBLK", unix.S_IFBLK}, {"S_IFIFO", unix.S_IFIFO}, {"S_IFLNK", unix.S_IFLNK}, {"S_IFSOCK", unix.S_IFSOCK},
		{"S_IRWXU", unix.S_IRWXU}, {"S_IRUSR", unix.S_IRUSR}, {"S_IWUSR", unix.S_IWUSR}, {"S_IXUSR", unix.S_IXUSR},
		{"S_IRWXG", unix.S_IRWXG}, {"S_IRGRP", unix.S_IRGRP}, {"S_IWGRP", unix.S_IWGRP}, {"S_IXGRP", unix.S_IXGRP},
		{"S_IRWXO", unix.S_IRWXO}, {"S_IROTH", unix.S_IROTH}, {"S_IWOTH", unix.S_IWOTH}, {"S_IXOTH", unix.S_IXOTH},
		{"F_OK", unix.F_OK}, {"R_OK", unix.R_OK}, {"W_OK", unix.W_OK}, {"X_OK", unix.X_OK},
		{"COPYFILE_EXCL", copyExclusive}, {"COPYFILE_FICLONE", copyClone}, {"COPYFILE_FICLONE_FORCE", copyCloneOnly},
	} {
		_ = object.Set(c.name, c.value)
	}
	return object
}

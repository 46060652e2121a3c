package fs

import (
	"math/big"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// record builds an object of integers, which are bigints if the caller asked for that.
type record struct {
	*goja.Object
	bigint bool
}

func (r record) set(name string, value uint64) {
	if r.bigint {
		_ = r.Set(name, new(big.Int).SetUint64(value))
	} else {
		_ = r.Set(name, float64(value))
	}
}

func (r record) setTime(name string, t unix.StatxTimestamp) {
	if r.bigint {
		_ = r.Set(name, big.NewInt(t.Sec*1e3+int64(t.Nsec)/1e6))
		_ = r.Set(name[:len(name)-len("Ms")]+"Ns", big.NewInt(t.Sec*1e9+int64(t.Nsec)))
	} else {
		_ = r.Set(name, float64(t.Sec)*1e3+float64(t.Nsec)/1e6)
	}
}

// stat(path or fd, call, prototype, bigint, optional), where call is "stat", "lstat" or "fstat".
// The result is undefined if the file is optional and absent.
func stat(a work.Args) host.Job {
	call, prototype, bigint, optional := a.String(1), a.Argument(2).(*goja.Object), a.Bool(3), a.Bool(4)
	fd, path, flags := unix.AT_FDCWD, a.String(0), 0
	switch call {
	case "fstat":
		fd, flags = a.Int(0), unix.AT_EMPTY_PATH
	case "lstat":
		flags = unix.AT_SYMLINK_NOFOLLOW
	}
	return func() (host.Result, error) {
		var s unix.Statx_t
		switch err := unix.Statx(fd, path, flags, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &s); {
		case err == nil:
			return func() goja.Value { return describe(record{a.Host.VM().CreateObject(prototype), bigint}, &s) }, nil
		case optional && absent(err):
			return nil, nil
		case call == "fstat":
			return nil, failure(err, call)
		default:
			return nil, failure(err, call, path)
		}
	}
}

func describe(r record, s *unix.Statx_t) goja.Value {
	r.set("dev", unix.Mkdev(s.Dev_major, s.Dev_minor))
	r.set("mode", uint64(s.Mode))
	r.set("nlink", uint64(s.Nlink))
	r.set("uid", uint64(s.Uid))
	r.set("gid", uint64(s.Gid))
	r.set("rdev", unix.Mkdev(s.Rdev_major, s.Rdev_minor))
	r.set("blksize", uint64(s.Blksize))
	r.set("ino", s.Ino)
	r.set("size", s.Size)
	r.set("blocks", s.Blocks)
	r.setTime("atimeMs", s.Atime)
	r.setTime("mtimeMs", s.Mtime)
	r.setTime("ctimeMs", s.Ctime)
	r.setTime("birthtimeMs", s.Btime)
	return r.Object
}

// statfs(path, bigint)
func statfs(a work.Args) host.Job {
	path, bigint := a.String(0), a.Bool(1)
	return func() (host.Result, error) {
		var s unix.Statfs_t
		err := unix.Statfs(path, &s)
		return func() goja.Value {
			r := record{a.Host.VM().NewObject(), bigint}
			r.set("type", uint64(s.Type))
			r.set("bsize", uint64(s.Bsize))
			r.set("blocks", s.Blocks)
			r.set("bfree", s.Bfree)
			r.set("bavail", s.Bavail)
			r.set("files", s.Files)
			r.set("ffree", s.Ffree)
			return r.Object
		}, failure(err, "statfs", path)
	}
}

// exists(path)
func exists(a work.Args) host.Job {
	path := a.String(0)
	return func() (host.Result, error) { return a.Value(unix.Access(path, unix.F_OK) == nil), nil }
}

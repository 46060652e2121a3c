package fs

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// entry is a name in the directory at the relative path parent.
type entry struct {
	parent string
	fs.DirEntry
}

// readdir(path, encoding, recursive, typed, call) lists relative paths or, if typed, the
// name, the parent and the file type bits of each entry in turn.
func readdir(a work.Args) host.Job {
	root, decode, recursive, typed, call := a.String(0), a.Decoder(1), a.Bool(2), a.Bool(3), a.String(4)
	return func() (host.Result, error) {
		var entries []entry
		for parents := []string{""}; len(parents) > 0; parents = parents[1:] {
			path := under(root, parents[0])
			found, err := os.ReadDir(path)
			if err != nil {
				return nil, failure(err, call, path)
			}
			for _, e := range found {
				entries = append(entries, entry{parents[0], e})
				if recursive && e.IsDir() {
					parents = append(parents, filepath.Join(parents[0], e.Name()))
				}
			}
		}
		return func() goja.Value {
			list := make([]any, 0, len(entries))
			for _, e := range entries {
				if typed {
					list = append(list, decode([]byte(e.Name())), under(root, e.parent), typeBits(e.Type()))
				} else {
					list = append(list, decode([]byte(filepath.Join(e.parent, e.Name()))))
				}
			}
			return a.Host.VM().NewArray(list...)
		}, nil
	}
}

// under joins two paths, but leaves root as the user spelt it if there is nothing to add.
func under(root, relative string) string {
	if relative == "" {
		return root
	}
	return filepath.Join(root, relative)
}

func typeBits(mode fs.FileMode) int {
	switch mode {
	case fs.ModeDir:
		return unix.S_IFDIR
	case fs.ModeSymlink:
		return unix.S_IFLNK
	case fs.ModeNamedPipe:
		return unix.S_IFIFO
	case fs.ModeSocket:
		return unix.S_IFSOCK
	case fs.ModeDevice:
		return unix.S_IFBLK
	case fs.ModeDevice | fs.ModeCharDevice:
		return unix.S_IFCHR
	}
	return unix.S_IFREG
}

// mkdir(path, mode, recursive) gives, if recursive, the first directory that it had to make.
func mkdir(a work.Args) host.Job {
	path, mode, recursive := a.String(0), uint32(a.Int(1)), a.Bool(2)
	return func() (host.Result, error) {
		if !recursive {
			return nil, failure(unix.Mkdir(path, mode), "mkdir", path)
		}
		first, err := mkdirAll(path, mode)
		if first == "" || err != nil {
			return nil, failure(err, "mkdir", path)
		}
		return a.Value(first), nil
	}
}

func mkdirAll(path string, mode uint32) (first string, err error) {
	err = unix.Mkdir(path, mode)
	if parent, _ := filepath.Split(strings.TrimRight(path, "/")); err == unix.ENOENT && parent != "" {
		if first, err = mkdirAll(strings.TrimSuffix(parent, "/"), mode); err != nil {
			return "", err
		}
		err = unix.Mkdir(path, mode)
	}
	if err == nil && first == "" {
		return path, nil
	}
	if err == unix.EEXIST {
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			return first, nil
		}
	}
	return first, err
}

// mkdtemp(prefix, encoding)
func mkdtemp(a work.Args) host.Job {
	return findPath(a, func(prefix string) (string, error) {
		for {
			path := prefix + rand.Text()[:6]
			if err := unix.Mkdir(path, 0o700); err != unix.EEXIST {
				return path, failure(err, "mkdtemp", prefix+"XXXXXX")
			}
		}
	})
}

// readlink(path, encoding)
func readlink(a work.Args) host.Job {
	return findPath(a, func(path string) (string, error) {
		target, err := os.Readlink(path)
		return target, failure(err, "readlink", path)
	})
}

// realpath(path, encoding)
func realpath(a work.Args) host.Job {
	return findPath(a, func(path string) (string, error) {
		resolved, err := resolve(path)
		return resolved, failure(err, "realpath", path)
	})
}

func resolve(path string) (string, error) {
	if !filepath.IsAbs(path) {
		// Not filepath.Abs: that would drop ".." before the links ahead of it are followed.
		cwd, err := unix.Getwd()
		if err != nil {
			return "", err
		}
		path = cwd + "/" + path
	}
	// EvalSymlinks reports a cycle without an errno.
	if err := unix.Access(path, unix.F_OK); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// rm(path, recursive, force)
func rm(a work.Args) host.Job {
	path, recursive, force := a.String(0), a.Bool(1), a.Bool(2)
	return func() (host.Result, error) {
		switch info, err := os.Lstat(path); {
		case force && errors.Is(err, unix.ENOENT):
			return nil, nil
		case err != nil:
			return nil, failure(err, "lstat", path)
		case info.IsDir() && !recursive:
			return nil, refusal("ERR_FS_EISDIR", "Path is a directory", "rm", path)
		}
		return nil, failure(os.RemoveAll(path), "rm", path)
	}
}

// refusal is an error that Node raises itself, before the system is asked.
func refusal(code, reason, call, path string) error {
	return &host.Error{Message: reason + ": " + path, Props: map[string]any{"code": code, "syscall": call, "path": path}}

}

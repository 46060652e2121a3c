package fs

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/jsrt/internal/host"
	"github.com/loopscope/loopscope/jsrt/modules/internal/work"
)

// copyFile(from, to, flags)
func copyFile(a work.Args) host.Job {
	from, to, flags := a.String(0), a.String(1), a.Int(2)
	return func() (host.Result, error) { return nil, failure(copyContent(from, to, flags), "copyfile", from, to) }
}

func copyContent(from, to string, flags int) (err error) {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if info.IsDir() {
		return unix.EISDIR
	}
	open := os.O_WRONLY | os.O_CREATE
	if flags&copyExclusive != 0 {
		open |= os.O_EXCL
	}
	target, err := os.OpenFile(to, open, info.Mode())
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, target.Close()) }()

	// Truncating a file that is also the source would lose it.
	existing, err := target.Stat()
	if err != nil || os.SameFile(info, existing) {
		return err
	}
	if existing.Mode().IsRegular() {
		if err := errors.Join(target.Truncate(0), target.Chmod(info.Mode())); err != nil {
			return err
		}
	}
	if flags&copyCloneOnly != 0 {
		return unix.IoctlFileClone(int(target.Fd()), int(source.Fd()))
	}
	_, err = io.Copy(target, source)
	return err
}

// copier holds the options of cp.
type copier struct {
	recursive, force, errorOnExist, dereference, preserveTimestamps, verbatimSymlinks bool
	flags                                                                             int
}

// cp(from, to, ...the fields of copier)
func cp(a work.Args) host.Job {
	from, to := a.String(0), a.String(1)
	c := copier{a.Bool(2), a.Bool(3), a.Bool(4), a.Bool(5), a.Bool(6), a.Bool(7), a.Int(8)}
	return func() (host.Result, error) {
		err := c.copy(from, to)
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failure(err, failed.Op, failed.Path)
		}
		return nil, err
	}
}

func (c copier) copy(from, to string) error {
	stat := os.Lstat
	if c.dereference {
		stat = os.Stat
	}
	source, err := stat(from)
	if err != nil {
		return err
	}
	target, err := stat(to)
	exists := err == nil
	switch {
	case exists && os.SameFile(source, target):
		return refusal("ERR_FS_CP_EINVAL", "src and dest cannot be the same", "cp", to)
	case exists && source.IsDir() && !target.IsDir():
		return refusal("ERR_FS_CP_DIR_TO_NON_DIR", "Cannot overwrite non-directory with directory", "cp", to)
	case exists && !source.IsDir() && target.IsDir():
		return refusal("ERR_FS_CP_NON_DIR_TO_DIR", "Cannot overwrite directory with non-directory", "cp", to)
	case source.IsDir() && !c.recursive:
		return refusal("ERR_FS_EISDIR", "Recursive option is required to copy a directory", "cp", from)
	case source.IsDir():
		return c.copyDirectory(from, to, source.Mode(), exists)
	case exists && !c.force && c.errorOnExist:
		return refusal("ERR_FS_CP_EEXIST", "Target already exists", "cp", to)
	case exists && !c.force:
		return nil
	case !source.Mode().IsRegular() && source.Mode().Type() != fs.ModeSymlink:
		return refusal("ERR_FS_CP_UNKNOWN", "Cannot copy what is not a file, a directory or a link", "cp", from)
	case exists:
		err = os.Remove(to)
	default:
		err = os.MkdirAll(filepath.Dir(to), 0o777)
	}
	if err != nil {
		return err
	}
	if !source.Mode().IsRegular() {
		return c.copyLink(from, to)
	}
	if err := copyContent(from, to, c.flags); err != nil || !c.preserveTimestamps {
		return failure(err, "copyfile", from, to)
	}
	return os.Chtimes(to, time.Unix(source.Sys().(*syscall.Stat_t).Atim.Unix()), source.ModTime())
}

func (c copier) copyDirectory(from, to string, mode fs.FileMode, exists bool) error {
	entries, err := os.ReadDir(from)
	if err != nil {
		return err
	}
	if within(from, to) {
		return refusal("ERR_FS_CP_EINVAL", "Cannot copy a directory to a subdirectory of itself", "cp", to)
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return err
	}
	for _, e := range entries {
		if err := c.copy(filepath.Join(from, e.Name()), filepath.Join(to, e.Name())); err != nil {
			return err
		}
	}
	if exists {
		return nil
	}
	return os.Chmod(to, mode)
}

// within reports whether path, which need not exist, lies in directory once links are followed.
func within(directory, path string) bool {
	directory, _ = resolve(directory)
	for {
		resolved, err := resolve(path)
		if parent := filepath.Dir(path); err != nil && parent != path {
			path = parent
			continue
		}
		return strings.HasPrefix(resolved+"/", strings.TrimSuffix(directory, "/")+"/")
	}
}

func (c copier) copyLink(from, to string) error {
	target, err := os.Readlink(from)
	if err == nil && !c.verbatimSymlinks && !filepath.IsAbs(target) {
		target, err = filepath.Abs(filepath.Join(filepath.Dir(from), target))
	}
	if err != nil {
		return err
	}
	return failure(os.Symlink(target, to), "symlink", target, to)
}

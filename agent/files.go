package agent

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/loopscope/loopscope/agent/config"
)

// checkRunnable comes before any output is opened. A flag whose value was left
// out takes the script for its file, and it is the next word that is not found.
func checkRunnable(w config.Workload) error {
	if w.Script == "" {
		_, err := w.Program()
		return err
	}
	_, err := os.Stat(w.Script)
	// As with node, the extension may be left out.
	if _, withExtension := os.Stat(w.Script + ".js"); err != nil && withExtension != nil {
		return fmt.Errorf("cannot run %s: %w; check the path", w.Script, errors.Unwrap(err))
	}
	return nil
}

// checkOutputs says, before the program runs, whether the files can be written after it. It changes none of them.
func checkOutputs(w config.Workload, paths ...string) error {
	taken := append([]string{w.Script}, w.Command...)
	for _, path := range paths {
		if path == "" {
			continue
		}
		if err := checkWritable(path); err != nil {
			return fmt.Errorf("cannot write %s: %w; choose another path", path, err)
		}
		if slices.ContainsFunc(taken, func(other string) bool { return sameFile(path, other) }) {
			return fmt.Errorf("cannot write %s: it is the program or another output; choose another path", path)
		}
		taken = append(taken, path)
	}
	return nil
}

func checkWritable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		// Permissions do not tell: even root cannot create a file everywhere.
		trial, err := os.CreateTemp(filepath.Dir(path), ".loopscope-")
		if err != nil {
			return errors.Unwrap(err)
		}
		return errors.Join(trial.Close(), os.Remove(trial.Name()))
	case err != nil:
		return errors.Unwrap(err)
	case info.IsDir():
		return unix.EISDIR
	}
	return unix.Access(path, unix.W_OK)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return filepath.Clean(a) == filepath.Clean(b)
	}
	return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}

func writeOutput(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err == nil {
		buffered := bufio.NewWriter(file)
		err = errors.Join(write(buffered), buffered.Flush(), file.Close())
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

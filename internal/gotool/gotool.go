// Package gotool finds and starts the go command. Nothing else in optbuild does.
package gotool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/optbuild/optbuild/internal/process"
)

// A Tool is a go command.
type Tool struct{ Path string }

// Find returns the first go on PATH that is not optbuild in disguise.
func Find() (Tool, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		// A relative entry would let a checkout supply the go command.
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, "go")); err == nil && !isDisguise(path) {
			return Tool{path}, nil
		}
	}
	return Tool{}, errors.New("no go command on PATH; install Go from https://go.dev/dl")
}

// DisguiseMark is a file that stands beside a go that is really optbuild.
const DisguiseMark = ".optbuild"

func isDisguise(path string) bool {
	if _, err := os.Lstat(filepath.Join(filepath.Dir(path), DisguiseMark)); err == nil {
		return true
	}
	// Users may also link go to optbuild themselves. An error here leaves nil, which is no file.
	self, _ := os.Executable()
	selfInfo, _ := os.Stat(self)
	info, _ := os.Stat(path)
	return os.SameFile(selfInfo, info)
}

// Command prepares a go command that does not outlive optbuild.
func (t Tool) Command(ctx context.Context, args ...string) *exec.Cmd {
	return process.Command(ctx, t.Path, args...)
}

// Output runs go in dir, or in the working directory if that is "", and
// returns its standard output. The error is a *Failure if go itself failed.
func (t Tool) Output(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := t.Command(ctx, args...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, &Failure{string(bytes.TrimSpace(exit.Stderr))}
	} else if err != nil {
		return nil, fmt.Errorf("go %s: %w", args[0], err)
	}
	return out, nil
}

// A Failure is go's own complaint, in go's words.
type Failure struct{ Message string }

func (f *Failure) Error() string { return f.Message }

// Become hands the rest of the run to go, as process.Become does.
func (t Tool) Become(args ...string) error { return process.Become(t.Path, args...) }

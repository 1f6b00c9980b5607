//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"
)

// Become replaces optbuild with a program. It returns only if that fails.
func Become(name string, args ...string) error {
	path, err := exec.LookPath(name)
	if err != nil {
		return err
	}
	return fmt.Errorf("starting %s: %w", name, syscall.Exec(path, append([]string{name}, args...), os.Environ()))
}

// Raise ends optbuild by the signal that ended a child, so that a shell or
// make sees the same. It returns if the signal would not end a Go program quietly.
func Raise(sig syscall.Signal) {
	switch sig {
	case syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGKILL:
		signal.Reset(sig)
		if syscall.Kill(os.Getpid(), sig) == nil {
			time.Sleep(time.Second) // delivery is not immediate
		}
	}
}

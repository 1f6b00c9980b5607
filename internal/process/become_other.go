//go:build !unix

package process

import (
	"context"
	"syscall"
)

// Become runs a program in optbuild's place, as a child since this system
// cannot replace a process.
func Become(name string, args ...string) error {
	return Attach(Command(context.Background(), name, args...))
}

// Raise does nothing: on this system, exit codes tell the whole story.
func Raise(syscall.Signal) {}

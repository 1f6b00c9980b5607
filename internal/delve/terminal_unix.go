//go:build unix

package delve

import (
	"os/signal"
	"syscall"
)

// readInBackground makes a background job's read of the terminal fail, where it would stop the job.
func readInBackground() { signal.Ignore(syscall.SIGTTIN) }

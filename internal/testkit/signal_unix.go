//go:build unix

package testkit

import (
	"bufio"
	"io"
	"os/signal"
	"strings"
	"syscall"
	"time"
)

// An Ending is what a command did when it was sent a signal.
type Ending struct {
	// Output holds both streams.
	Output string
	// EndedBy is -1 if the command exited.
	EndedBy syscall.Signal
}

// Signal runs optbuild, and sends it a signal once it has printed a line with the cue.
func (d *Dir) Signal(sig syscall.Signal, cue string, args ...string) Ending {
	d.T.Helper()
	if signal.Ignored(sig) {
		d.T.Skipf("optbuild would inherit the ignoring of %v", sig)
	}
	cmd := d.Command("optbuild", args...)
	pipe, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err != nil || cmd.Start() != nil {
		d.T.Fatal("cannot start optbuild", err)
	}
	var output strings.Builder
	both := io.TeeReader(pipe, &output)
	for lines := bufio.NewScanner(both); lines.Scan() && !strings.Contains(lines.Text(), cue); {
	}
	if err := cmd.Process.Signal(sig); err != nil {
		d.T.Fatal(err)
	}
	// A process left behind may hold the pipe open, so do not wait for the pipe's end.
	state, err := cmd.Process.Wait()
	if err != nil {
		d.T.Fatal(err)
	}
	defer pipe.Close()
	defer time.AfterFunc(5*time.Second, func() { pipe.Close() }).Stop()
	_, _ = io.Copy(io.Discard, both)
	return Ending{output.String(), state.Sys().(syscall.WaitStatus).Signal()}
}

package process

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// catchEndings sends the signals that would end optbuild to a channel instead.
func catchEndings(signals chan<- os.Signal) {
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		// Under nohup a child must inherit the ignoring.
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
}

func endedBy(sig syscall.Signal) *Exit { return &Exit{Code: 128 + int(sig), Signal: sig} }

// HoldSignals lets the caller clean up before a signal ends optbuild. Until
// release, a signal only ends the context, whose cause is the *Exit to return.
func HoldSignals(parent context.Context) (ctx context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(parent)
	signals, brokenPipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	catchEndings(signals)
	// A write to a closed standard stream then fails, as one to any other pipe does.
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	go func() {
		select {
		case sig := <-signals:
			cancel(endedBy(sig.(syscall.Signal)))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		signal.Stop(brokenPipes)
		cancel(nil)
	}
}

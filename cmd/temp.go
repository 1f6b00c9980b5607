package cmd

import (
	"context"
	"os"
	"path/filepath"

	"github.com/optbuild/optbuild/internal/process"
)

// inTempFolder gives work a folder that is removed however work ends. A signal
// only ends work's context, whose cause is then the error to return.
func inTempFolder(ctx context.Context, prefix string, work func(ctx context.Context, folder string) error) error {
	ctx, release := process.HoldSignals(ctx)
	defer release()
	folder, err := os.MkdirTemp(os.Getenv("GOTMPDIR"), prefix)
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	absolute, err := filepath.Abs(folder)
	if err != nil {
		return err
	}
	return work(ctx, absolute)
}

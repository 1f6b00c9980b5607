package audit

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/optbuild/optbuild/buildflags"
	"github.com/optbuild/optbuild/internal/build"
	"github.com/optbuild/optbuild/internal/observe"
	"github.com/optbuild/optbuild/internal/process"
)

// compile has go compile the packages under a plan, without linking, and
// returns its list of them and the digests that it printed or replayed.
func compile(ctx context.Context, project *build.Project, plan *buildflags.Plan, stderr io.Writer) ([]*observe.Listed, observe.Replay, error) {
	launch, err := project.Launch(plan)
	if err != nil {
		return nil, nil, err
	}
	defer launch.Close()
	inv := project.Invocation
	flags := inv.Flags.Compiling()
	for _, flag := range inv.Flags {
		if flag.Name == "a" || flag.Name == "x" {
			flags = append(flags, flag)
		}
	}
	// A commit's hash is part of a main package's cache key, and changes no code.
	ours := []string{"-buildvcs=false", "-export", "-deps", "-json=" + observe.ListFields}
	cmd := launch.Command(ctx, slices.Concat([]string{"list"}, flags.Args(), launch.Flags, ours, []string{"--"}, inv.Packages)...)

	var stdout bytes.Buffer
	replayed, toReplay := io.Pipe()
	cmd.Stdout, cmd.Stderr = &stdout, toReplay
	ended := make(chan error, 1)
	go func() {
		ended <- process.Attach(cmd)
		toReplay.Close()
	}()
	replay, err := observe.ReadReplay(replayed, stderr)
	if err := cmp.Or(<-ended, err); err != nil {
		return nil, nil, err
	}
	var listed []*observe.Listed
	for decoder := json.NewDecoder(&stdout); decoder.More(); {
		listed = append(listed, new(observe.Listed))
		if err := decoder.Decode(listed[len(listed)-1]); err != nil {
			return nil, nil, fmt.Errorf("reading the output of go list: %w", err)
		}
	}
	return listed, replay, nil
}

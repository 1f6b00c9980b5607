package gotool

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/tools/go/packages"
)

// Packages lists packages without compiling or type-checking any.
func (t Tool) Packages(ctx context.Context, flags, patterns []string, deps, tests bool) ([]*packages.Package, error) {
	// The library would hide go's news of downloads, so they are left to a run that shows it.
	offline := t
	offline.Env = append(slices.Clip(t.Env), "GOPROXY=off")
	roots, err := offline.load(ctx, flags, patterns, deps, tests)
	if !lacksModule(roots, err) {
		return roots, err
	}
	list := []string{"list", "-e", "-deps=" + strconv.FormatBool(deps), "-test=" + strconv.FormatBool(tests), "-buildvcs=false"}
	_, _ = t.Output(ctx, slices.Concat(list, flags, []string{"--"}, patterns)...) // the next run meets the same failure
	return t.load(ctx, flags, patterns, deps, tests)
}

func lacksModule(roots []*packages.Package, err error) bool {
	for pkg := range packages.Postorder(roots) {
		if slices.ContainsFunc(pkg.Errors, func(e packages.Error) bool {
			return strings.Contains(e.Msg, "GOPROXY=off") || strings.Contains(e.Msg, "cannot find module")
		}) {
			return true
		}
	}
	return err != nil
}

func (t Tool) load(ctx context.Context, flags, patterns []string, deps, tests bool) ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedFiles | packages.NeedModule | packages.NeedForTest
	if deps {
		mode |= packages.NeedImports | packages.NeedDeps
	}
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = "pattern=" + pattern // or a folder named file=x would be a query
	}
	return packages.Load(&packages.Config{
		Context: ctx, Mode: mode, Dir: t.Dir, BuildFlags: flags, Tests: tests,
		Env: slices.Concat(os.Environ(), t.Env, []string{"GOPACKAGESDRIVER=off"}),
	}, quoted...)
}

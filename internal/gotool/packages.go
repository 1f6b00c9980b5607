package gotool

import (
	"context"
	"os"
	"slices"

	"golang.org/x/tools/go/packages"
)

// Packages lists packages without compiling or type-checking any.
func (t Tool) Packages(ctx context.Context, flags, patterns []string, deps, tests bool) ([]*packages.Package, error) {
	mode := packages.NeedName | packages.NeedFiles | packages.NeedModule | packages.NeedForTest
	if deps {
		mode |= packages.NeedImports | packages.NeedDeps
	}
	quoted := make([]string, len(patterns))
	for i, pattern := range patterns {
		quoted[i] = "pattern=" + pattern // or a folder named file=x would be a query
	}
	env := append(os.Environ(), "GOPACKAGESDRIVER=off")
	// A -json that is meant for go build would clash with the library's own "go list -f".
	if goflags := os.Getenv("GOFLAGS"); goflags != "" {
		env = append(env, "GOFLAGS="+goflags+" -json=false")
	}
	return packages.Load(&packages.Config{
		Context: ctx, Mode: mode, Dir: t.Dir, BuildFlags: flags, Tests: tests,
		Env: slices.Concat(env, t.Env),
	}, quoted...)
}

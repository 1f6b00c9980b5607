package audit

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/optbuild/optbuild/buildflags"
	"github.com/optbuild/optbuild/config"
	"github.com/optbuild/optbuild/internal/build"
	"github.com/optbuild/optbuild/internal/load"
	"github.com/optbuild/optbuild/report"
)

// FindFunctions returns the functions of the build that some names mean, named
// as by Symbol.Declared. The flag is for errors, which are a config.Mistakes.
func FindFunctions(ctx context.Context, project *build.Project, flag string, names []string) (map[report.Symbol]bool, error) {
	return find(ctx, project, flag, names, config.ParseFunc)
}

// FindPackages is FindFunctions for package patterns. The symbols have no Name.
func FindPackages(ctx context.Context, project *build.Project, flag string, patterns []string) (map[report.Symbol]bool, error) {
	return find(ctx, project, flag, patterns, config.ParsePackage)
}

// find plans with a rule that sets nothing for each name, so that a name means
// here just what it means in a policy, and gets the same suggestions.
func find(ctx context.Context, project *build.Project, flag string, names []string, parse func(text, dir string) (config.Target, error)) (map[report.Symbol]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var mistakes config.Mistakes
	var probes []config.Rule
	for _, name := range names {
		probe := config.Rule{Source: config.FromCommandLine, Origin: config.Origin{File: flag + " " + name}}
		var err error
		if probe.Target, err = parse(filepath.ToSlash(name), load.Real(project.Dir)); err != nil {
			mistakes.Addf(probe.Origin, "%v", err)
		} else {
			probes = append(probes, probe)
		}
	}
	plan, err := project.Plan(ctx, buildflags.Options{}, probes...)
	if more, ok := errors.AsType[config.Mistakes](err); ok || err == nil {
		err = append(mistakes, more...).Err()
	}
	if err != nil {
		return nil, err
	}

	found, used := map[report.Symbol]bool{}, map[config.Origin]bool{}
	for _, pkg := range plan.Build.Packages {
		names := []string{""}
		if pkg.Source != nil {
			for _, fn := range pkg.Source.Functions {
				names = append(names, fn.Name)
			}
		}
		for _, name := range append(names, "init") {
			for _, m := range plan.Decision(pkg, name).Matches {
				if slices.ContainsFunc(probes, func(probe config.Rule) bool { return probe.Origin == m.Rule.Origin }) {
					found[report.Symbol{Package: pkg.ImportPath, Name: name}], used[m.Rule.Origin] = true, true
				}
			}
		}
	}
	for _, probe := range probes {
		if !used[probe.Origin] {
			mistakes.Addf(probe.Origin, "it is not in this build; name its package among the arguments, or give the -tags or GOOS that it needs")
		}
	}
	return found, mistakes.Err()
}

// PackagesOf returns the import path of each symbol.
func PackagesOf(found map[report.Symbol]bool) (paths []string) {
	for s := range found {
		paths = append(paths, s.Package)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

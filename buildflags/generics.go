package buildflags

import (
	"slices"

	"github.com/optbuild/optbuild/internal/toolchain"
)

// compilesGenerics reports whether the stock flags might miss generics of the
// package's own, or spill onto those of other packages: the linker keeps one
// copy of each instantiation for all. An import whose source was not read might hold anything.
func (pl *planner) compilesGenerics(p *Package) bool {
	if p.Source == nil {
		return false
	}
	return len(p.Source.Generics) > 0 || slices.ContainsFunc(group{p}.imports(), func(path string) bool {
		dep := pl.index.byImportPath[path]
		return dep != nil && (dep.Source == nil || p.mentions(dep.Source.Generics) || pl.bringsGenericMethods(p, dep))
	})
}

// bringsGenericMethods reports whether a type that p takes from dep may lead to
// a generic one, whose methods are then compiled in p even if it calls none.
func (pl *planner) bringsGenericMethods(p, dep *Package) bool {
	if dep.Standard {
		return p.mentions(toolchain.GenericHolders(dep.ImportPath))
	}
	brings, known := pl.genericMethods[dep]
	if known {
		return brings
	}
	pl.genericMethods[dep] = false // an import cycle is go's to report
	brings = dep.Source == nil ||
		slices.ContainsFunc(dep.Source.Functions, func(fn Function) bool { return fn.GenericReceiver && !fn.Excluded }) ||
		slices.ContainsFunc(dep.Imports, func(path string) bool {
			next := pl.index.byImportPath[path]
			return next != nil && pl.bringsGenericMethods(dep, next)
		})
	pl.genericMethods[dep] = brings
	return brings
}

// mentions reports whether the package may take one of the names from an import.
func (p *Package) mentions(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, found := slices.BinarySearch(p.Source.Qualified, name)
		return found
	})
}

// addGenericSources adds to a set the packages whose Source compilesGenerics reads for p.
func (x *index) addGenericSources(p *Package, set map[*Package]bool) {
	var add func(dep *Package)
	add = func(dep *Package) {
		set[dep] = true
		for _, path := range dep.Imports {
			if next := x.byImportPath[path]; next != nil && !next.Standard && !set[next] {
				add(next)
			}
		}
	}
	for _, path := range (group{p}).imports() {
		if dep := x.byImportPath[path]; dep != nil && !set[dep] {
			add(dep)
		}
	}
}

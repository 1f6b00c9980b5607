package buildflags

import (
	"fmt"
	"slices"

	"github.com/optbuild/optbuild/config"
	"github.com/optbuild/optbuild/internal/goargs"
	"github.com/optbuild/optbuild/internal/selection"
)

// A group is a package with its external tests, which go compiles with the same flags.
type group []*Package

// chooseMeans gives each package the cheapest means that enforces its rules
// exactly: stock flags, then a pragma through the shim, then the hooked compiler.
func (pl *planner) chooseMeans() error {
	e := &exporter{pl, map[string]selection.Package{}, map[string]reach{}}
	manifest := &selection.Manifest{Units: map[string]selection.Unit{}, Exports: e.exports}
	changed := false
	for _, p := range pl.build.Packages {
		// Go makes up the package unsafe without the compiler.
		if p.Outside || p.TestOf != "" || p.ImportPath == "unsafe" {
			continue
		}
		g := group{p}
		if tests := pl.index.byImportPath[p.ImportPath+"_test"]; tests != nil && tests.TestOf == p.ImportPath {
			g = append(g, tests)
		}
		whole := pl.plan.Decision(p, "")
		raw := pl.rawFlags(p, whole)
		imported := e.imported(g.imports())
		if imported.forced != nil && raw.Uninlined() {
			pl.defeated[imported.forced] = "-l"
		}

		unit, stock := pl.unit(g, raw, imported)
		governed := unit.Hooked || len(unit.Packages)+len(stock)+len(whole.Gcflags) > 0
		changed = changed || governed
		unit.Observe = pl.opts.Observe[p]
		flags := slices.Concat(raw, stock)
		if unit.Hooked || unit.Observe || len(unit.Packages) > 0 {
			marker := hash(pl.opts.ShimVersion, selection.Encode(unit), imported.hash)
			manifest.Units[marker] = unit
			flags = append(flags, selection.MarkerFlag+marker)
		}
		if governed || unit.Observe {
			if err := pl.setFlags(p, flags); err != nil {
				return err
			}
		}
		pl.plan.Hooked = pl.plan.Hooked || unit.Hooked
		pl.takeNotes(&manifest.Notes, g, unit.Hooked)
	}
	if len(manifest.Units)+len(manifest.Notes.Nosplit) > 0 {
		pl.plan.Manifest = manifest.Encode()
	}
	pl.plan.RulesDigest = hashSet(pl.canonical)
	if changed {
		pl.plan.Digest = pl.plan.RulesDigest
	}
	return nil
}

func (g group) imports() []string {
	var imports []string
	for _, p := range g {
		imports = append(append(imports, p.Imports...), p.TestImports...)
	}
	return imports
}

// unit returns the shim's work for a group, and the stock flags that do the rest.
func (pl *planner) unit(g group, raw goargs.CompilerFlags, imported reach) (unit selection.Unit, stock []string) {
	unit = selection.Unit{Packages: map[string]selection.Package{}, Hooked: imported.hash != "", Debuggable: imported.debuggable}
	rest := pl.plan.Decision(g[0], "").Treatment
	exceptions := false
	for _, p := range g {
		decisions := pl.plan.decisions[p]
		if decisions == nil {
			continue
		}
		own := selection.Package{Rest: decisions.whole.Treatment, Funcs: map[string]Treatment{}}
		exceptions = exceptions || !sameCode(own.Rest, rest)
		unit.Hooked = unit.Hooked || own.Rest.Sealed && (own.Rest.Disable != nil || pl.compilesGenerics(p))
		unit.Debuggable = unit.Debuggable || pl.debuggable(decisions.whole)
		for name, d := range decisions.functions {
			if t := d.Treatment; t.Keep || !sameCode(t, own.Rest) {
				own.Funcs[name] = t
				exceptions = exceptions || !sameCode(t, own.Rest) && (own.Rest.Sealed || !pragmaWillDo(t))
			}
			unit.Debuggable = unit.Debuggable || pl.debuggable(d)
		}
		if own.Rest.Sealed || len(own.Funcs) > 0 {
			unit.Packages[p.ImportPath] = own
		}
	}

	// The compiler's -json log ignores //line, so it must not be shown a copy with lines added.
	unit.Hooked = unit.Hooked || raw.Value("json") != "" && len(unit.Packages[g[0].ImportPath].Funcs) > 0
	// Under the user's own -N -l, nothing is left for the hooks to do.
	unit.Hooked = (unit.Hooked || exceptions) && (!raw.Unoptimized() || !raw.Uninlined())
	if unit.Hooked {
		// Without exceptions, "-N -l" is what the stock compiler would have said too.
		unit.Debuggable = unit.Debuggable || rest.Unoptimized && !exceptions
		return unit, nil
	}
	unit.Debuggable = false
	for path, own := range unit.Packages {
		if len(own.Funcs) == 0 {
			delete(unit.Packages, path)
		}
	}
	// The flags count, and -l -l would inline again; an explicit value does not add up.
	if rest.Unoptimized {
		stock = append(stock, "-N=1")
	}
	if rest.NoInlining {
		stock = append(stock, "-l=1")
	}
	return unit, stock
}

// compilesGenerics reports whether the stock flags would miss generics of the
// package's own, or spill onto those of its imports: the linker keeps one copy
// of each instantiation for all packages.
func (pl *planner) compilesGenerics(p *Package) bool {
	if p.Source == nil {
		return false
	}
	return len(p.Source.Generics) > 0 || slices.ContainsFunc(group{p}.imports(), func(path string) bool {
		dep := pl.index.byImportPath[path]
		return dep != nil && dep.Source != nil && slices.ContainsFunc(dep.Source.Generics, func(name string) bool {
			_, used := slices.BinarySearch(p.Source.Qualified, name)
			return used
		})
	})
}

// takeNotes records what the shim needs to name a rule when a compile or a link fails.
func (pl *planner) takeNotes(notes *selection.Notes, g group, hooked bool) {
	for _, p := range g {
		if pl.plan.decisions[p] == nil || p.Source == nil {
			continue
		}
		for i := range p.Source.Functions {
			fn := &p.Source.Functions[i]
			d := pl.plan.Decision(p, fn.Name)
			if fn.Excluded || len(d.Matches) == 0 {
				continue
			}
			note := func(rule *config.Rule) selection.Note {
				return selection.Note{Func: selection.Func{Package: p.ImportPath, Name: fn.Name}, FullName: p.FullName(fn), Rule: rule.Origin.String()}
			}
			if d.Treatment.Force == selection.Must {
				notes.Forced = append(notes.Forced, note(d.Winner(config.SetInline)))
			}
			if rule := d.Deciding(); fn.NoSplit && !fn.NoBody && rule != nil {
				notes.Nosplit = append(notes.Nosplit, note(rule))
			}
		}
	}
	if p := g[0]; hooked && pl.plan.decisions[p] != nil {
		setting := "optimize = false"
		if pl.compilesGenerics(p) {
			setting = `gcflags = ["-N", "-l"]`
		}
		notes.Fallbacks = append(notes.Fallbacks, fmt.Sprintf("%q = { %s }", p.path(), setting))
	}
}

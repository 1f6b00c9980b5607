package noder

import (
	"cmp"
	"slices"

	"cmd/compile/internal/ir"
	"cmd/compile/internal/optbuild"
	"cmd/compile/internal/types"
	"internal/pkgbits"
)

// A package passes on the body of an imported function only if it inlined it.
// A forced function must reach every indirect importer, which may call it as
// a method or from a generic body, so the first object written brings them all.

var forcedBodiesExported bool

func (l *linker) relocObj(pr *pkgReader, idx index) index {
	if !forcedBodiesExported {
		forcedBodiesExported = true
		var forced []*types.Sym
		for sym := range importBodyReader {
			if isForcedImport(sym) {
				forced = append(forced, sym)
			}
		}
		slices.SortFunc(forced, func(a, b *types.Sym) int {
			return cmp.Or(cmp.Compare(a.Pkg.Path, b.Pkg.Path), cmp.Compare(a.Name, b.Name))
		})
		for _, sym := range forced {
			body := importBodyReader[sym]
			l.bodies[sym] = l.relocIdx(body.pr, pkgbits.SectionBody, body.idx)
		}
	}
	return l.stock_relocObj(pr, idx)
}

func (l *linker) exportBody(obj *ir.Name, local bool) {
	if !isForcedImport(obj.Sym()) {
		l.stock_exportBody(obj, local)
	}
}

func isForcedImport(sym *types.Sym) bool {
	if _, listed := optbuild.Unit.Packages[sym.Pkg.Path]; !listed || sym.Pkg == types.LocalPkg {
		return false
	}
	return optbuild.Unit.Treatment(optbuild.Declared(sym)).Force != ""
}

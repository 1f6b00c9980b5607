package toolchain

import (
	"go/types"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

func TestGenericHolders(t *testing.T) {
	std, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, "std")
	if err != nil || len(std) == 0 {
		t.Fatalf("%d packages, %v", len(std), err)
	}
	for _, pkg := range std {
		if strings.Contains(pkg.PkgPath, "internal") || strings.HasPrefix(pkg.PkgPath, "vendor/") {
			continue
		}
		for _, name := range pkg.Types.Scope().Names() {
			object := pkg.Types.Scope().Lookup(name)
			if object.Exported() && holdsGeneric(object.Type(), map[types.Type]bool{}) && !slices.Contains(GenericHolders(pkg.PkgPath), name) {
				t.Errorf("GenericHolders(%q) lacks %s", pkg.PkgPath, name)
			}
		}
	}
}

func holdsGeneric(t types.Type, seen map[types.Type]bool) bool {
	if seen[t] {
		return false
	}
	seen[t] = true
	var parts []types.Type
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.TypeParams().Len() > 0 && t.NumMethods() > 0 && t.Obj().Name() != "Pointer" && t.Obj().Name() != "Handle" {
			return true
		}
		parts = slices.Concat(slices.Collect(t.TypeArgs().Types()), typesOf(slices.Collect(t.Origin().Methods())), []types.Type{t.Underlying()})
	case *types.Map:
		parts = []types.Type{t.Key(), t.Elem()}
	case interface{ Elem() types.Type }:
		parts = []types.Type{t.Elem()}
	case *types.Struct:
		parts = typesOf(slices.Collect(t.Fields()))
	case *types.Interface:
		parts = typesOf(slices.Collect(t.Methods()))
	case *types.Signature:
		parts = typesOf(slices.AppendSeq(slices.Collect(t.Params().Variables()), t.Results().Variables()))
	}
	return slices.ContainsFunc(parts, func(part types.Type) bool { return holdsGeneric(part, seen) })
}

func typesOf[O types.Object](objects []O) []types.Type {
	var all []types.Type
	for _, object := range objects {
		all = append(all, object.Type())
	}
	return all
}

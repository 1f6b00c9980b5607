// Package optbuild tells the hooks how each function is to be compiled.
// Only the compiler's serial phases may call it.
package optbuild

import (
	"encoding/json"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"

	"cmd/compile/internal/ir"
	"cmd/compile/internal/selection"
	"cmd/compile/internal/types"
)

// Unit is empty, and the compiler the stock one, unless the environment names a file.
var Unit selection.Unit

// localPath stands in for -p, which is "main" for every command.
var localPath = os.Getenv("OPTBUILD_UNIT_PACKAGE")

func init() {
	file := os.Getenv("OPTBUILD_UNIT_FILE")
	if file == "" {
		return
	}
	data, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(data, &Unit)
	}
	if err != nil {
		log.Fatalf("optbuild: reading the selection: %v", err)
	}
}

// Treatment returns how fn is compiled.
func Treatment(fn *ir.Func) selection.Treatment {
	if len(Unit.Packages) == 0 || fn.Nname == nil {
		return selection.Treatment{}
	}
	t := Unit.Treatment(Owner(fn))
	if fn.ClosureParent != nil {
		// A closure can only be inlined into the function around it.
		t.Force, t.Sealed = "", t.NoInlining
	}
	return t
}

// Optimized returns those of fns for which a pass is on.
func Optimized(fns []*ir.Func, pass string) []*ir.Func {
	return slices.DeleteFunc(slices.Clone(fns), func(fn *ir.Func) bool {
		t := Treatment(fn)
		return t.Unoptimized || slices.Contains(t.Disable, pass)
	})
}

// Owner returns the declaration that fn is, instantiates, wraps or lies within.
func Owner(fn *ir.Func) selection.Func {
	for fn.ClosureParent != nil {
		fn = fn.ClosureParent
	}
	return Declared(fn.Sym())
}

// Declared returns the declaration behind a symbol that is not a closure's.
func Declared(sym *types.Sym) selection.Func {
	path := sym.Pkg.Path
	if sym.Pkg == types.LocalPkg {
		path = localPath
	}
	name := strings.TrimSuffix(undecorated(sym.Name), "-fm")
	if strings.HasPrefix(name, "init.") || strings.HasPrefix(name, "map.init.") {
		name = "init"
	}
	return selection.Func{Package: path, Name: name}
}

// undecorated turns "(*T[int]).M[string]" into "T.M".
func undecorated(symbol string) string {
	var name []byte
	depth := 0
	for i := 0; i < len(symbol); i++ {
		switch c := symbol[i]; c {
		case '"': // a struct tag, which may hold brackets
			if tag, err := strconv.QuotedPrefix(symbol[i:]); err == nil {
				i += len(tag) - 1
			}
		case '[':
			depth++
		case ']':
			depth--
		case '(', '*', ')':
		default:
			if depth == 0 {
				name = append(name, c)
			}
		}
	}
	return string(name)
}

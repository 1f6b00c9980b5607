package deadlocals

import (
	"cmd/compile/internal/ir"
	"cmd/compile/internal/optbuild"
)

func Funcs(fns []*ir.Func) {
	stock_Funcs(optbuild.Optimized(fns, "deadlocals"))
}

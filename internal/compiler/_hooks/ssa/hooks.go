package ssa

import (
	"slices"
	"strings"

	"cmd/compile/internal/base"
)

// The configuration that all functions share was made from the real -N.
func Compile(f *Func) {
	if base.Flag.N != 0 && f.Config.optimize {
		config := *f.Config
		config.optimize = false
		f.Config = &config
	}
	stock_Compile(f)
}

var fusionOff bool

func (f *Func) useFMA(v *Value) bool {
	return !fusionOff && f.stock_useFMA(v)
}

// WithoutPasses does some work with the named passes off, beside those that
// the command line turned off. A name that is not an SSA pass of this release is ignored.
func WithoutPasses(names []string, work func()) {
	if len(names) == 0 {
		work()
		return
	}
	saved := passes
	for i, p := range passes {
		if !p.required && slices.Contains(names, strings.ReplaceAll(p.name, " ", "_")) {
			passes[i].disabled = true
		}
	}
	fusionOff = slices.Contains(names, "fma")
	work()
	passes, fusionOff = saved, false
}

// Package compiler builds and keeps the hooked compiler: the user's own
// cmd/compile, with a few functions wrapped so that it obeys a selection.Unit.
//
// It never changes the toolchain, and compiles no package of the user's.
package compiler

import (
	"os"
	"regexp"
	"sync"

	"github.com/optbuild/optbuild/internal/selection"
)

// Env returns the whole environment in which the hooked compiler compiles the
// package importPath under the JSON selection.Unit in unitFile.
func Env(unitFile, importPath string) []string {
	return withUnit(os.Environ(), unitFile, importPath)
}

const unitFileVar = "OPTBUILD_UNIT_FILE"

func withUnit(env []string, unitFile, importPath string) []string {
	return append(env, unitFileVar+"="+unitFile, "OPTBUILD_UNIT_PACKAGE="+importPath)
}

// A Refusal is a function that must be inlined and that Go cannot inline.
type Refusal struct {
	Func selection.Func
	// Reason is a clause such as "it contains a defer statement".
	Reason string
}

var refusalLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m): optbuild: cannot always inline (\S+) of package (\S+): ([^\r\n]*)`)
})

// Refusals returns the refusals in the output of a hooked compiler that failed.
func Refusals(output []byte) []Refusal {
	var refusals []Refusal
	for _, m := range refusalLine().FindAllStringSubmatch(string(output), -1) {
		refusals = append(refusals, Refusal{selection.Func{Package: m[2], Name: m[1]}, plainReason(m[3])})
	}
	return refusals
}

// plainReason rewords the inliner's reasons that speak of its own internals.
func plainReason(reason string) string {
	switch reason {
	case "unhandled op DEFER", "defer call in range func":
		return "it contains a defer statement"
	case "unhandled op GO":
		return "it contains a go statement"
	case "call to recover":
		return "it calls recover"
	}
	return reason
}

// An UnfitError says that no hooked compiler can be made from a toolchain:
// it has no compiler source, or the hooks do not fit that source.
type UnfitError struct {
	GOROOT string
	Reason string
}

func (e *UnfitError) Error() string {
	return "cannot build the hooked compiler from the Go toolchain in " + e.GOROOT + ": " + e.Reason
}

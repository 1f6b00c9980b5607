package observe

import (
	"slices"
	"strings"

	"github.com/optbuild/optbuild/report"
)

// allocators holds how the names of the runtime's functions begin that put an
// escaping value on the heap.
var allocators = [...]string{
	"newobject", "newarray", "malloc", "convT", "makeslice", "makemap", "growslice", "moveSlice",
	"concat", "intstring", "slicebytetostring", "slicerunetostring", "stringtoslice",
}

// allocates reports whether an instruction refers to one of the allocators.
func (in instruction) allocates() bool {
	_, name, _ := strings.Cut(in.args, "runtime.")
	return name != "" && slices.ContainsFunc(allocators[:], func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// allocating drops the escapes for which the machine code allocates nothing, such
// as a closure that captures nothing and a value of no size. The compiler's words
// for those are the same as for the others.
//
// An allocation can be listed under another line than its escape. So a function
// keeps all of its escapes if one of its lines has more allocations than escapes.
func (u *unit) allocating(escapes []remark) []remark {
	onLine, seen := map[lineKey]int{}, map[remark]bool{}
	for _, r := range escapes {
		if !seen[r] {
			seen[r] = true
			onLine[lineOf(r.at.physical)]++
		}
	}
	allocated := map[lineKey]bool{}
	compiled, doubtful := map[report.Symbol]bool{}, map[report.Symbol]bool{}
	for _, f := range u.code.functions {
		compiled[u.owner(f.declared)] = true
		counts := map[lineKey]int{}
		for _, at := range f.allocations {
			line := lineOf(at.physical)
			allocated[line] = true
			if counts[line]++; counts[line] > onLine[line] {
				doubtful[u.owner(at)], doubtful[u.owner(f.declared)] = true, true
			}
		}
	}
	return slices.DeleteFunc(escapes, func(r remark) bool {
		if allocated[lineOf(r.at.physical)] {
			return false
		}
		owner := u.owner(r.at)
		return compiled[owner] && !doubtful[owner]
	})
}

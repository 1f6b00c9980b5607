// Package front is the shim's fast lane. Go starts the shim for every tool, and
// several times in a row just to ask for versions, even in a build with nothing
// to do. A quarter of each start goes to initializing libraries that such a call
// never uses, so this package serves it from its own init, before theirs.
//
// To be initialized that early it must import only os and syscall. A call that
// it passes over, package shim serves all the same.
package front

import "os"

// Verb is the first argument of optbuild when it is the shim.
const Verb = "__toolexec"

// The places in the shim's command line, when the user has no -toolexec of their own.
const (
	verbAt = iota + 1
	manifestAt
	_ // progress
	chainLengthAt
	toolAt
)

func init() {
	if !unchained(os.Args) {
		return
	}
	if memo, ok := MemoFor(os.Args); ok {
		if answer := memo.answer(); answer != nil {
			if _, err := os.Stdout.Write(answer); err == nil {
				os.Exit(0)
			}
		}
		return
	}
	// A compile is the shim's business if it is marked, and a link if it fails.
	const marker = "-optbuild="
	for _, arg := range os.Args[toolAt:] {
		if len(arg) >= len(marker) && arg[:len(marker)] == marker {
			return
		}
	}
	if _, name := split(os.Args[toolAt]); name != "link" && name != os.Args[toolAt] {
		become(os.Args[toolAt:])
	}
}

func unchained(args []string) bool {
	return len(args) > toolAt && args[verbAt] == Verb && args[chainLengthAt] == "0"
}

func split(path string) (dir, name string) {
	i := len(path)
	for i > 0 && !os.IsPathSeparator(path[i-1]) {
		i--
	}
	return path[:i], path[i:]
}

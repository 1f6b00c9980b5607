// Optbuild runs the go command under a policy that names packages and
// functions to compile unoptimized or uninlined, and reports what got inlined.
//
// Run "optbuild help" for its commands.
package main

import (
	"os"

	"github.com/optbuild/optbuild/cmd"
	"github.com/optbuild/optbuild/internal/shim"
)

func main() {
	// As the shim, optbuild starts once for each compile.
	if len(os.Args) > 1 && os.Args[1] == shim.Verb {
		os.Exit(cmd.ExitCode(shim.Run(os.Args[2:], os.Stdout), os.Stderr))
	}
	os.Exit(cmd.ExitCode(cmd.Run(os.Args, os.Stdout, os.Stderr), os.Stderr))
}

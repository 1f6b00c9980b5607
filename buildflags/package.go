// Package buildflags turns a policy and the packages of a build into a Plan,
// and a Plan into arguments for the go command. It reads no file and starts no
// process.
package buildflags

import "github.com/optbuild/optbuild/config"

// A Build describes one run of the go command.
type Build struct {
	// Dir is go's working directory.
	Dir string
	// GoVersion is the toolchain's version, such as "go1.26.8".
	GoVersion    string
	GOOS, GOARCH string
	// Tags holds every build tag that is true, for the when setting.
	Tags []string
	// Gcflags holds the values of the user's -gcflags, those of GOFLAGS first.
	Gcflags []string
	// Packages is sorted by import path.
	Packages []*Package
}

// A Package is a Go package that is in the build or that a rule names.
type Package struct {
	ImportPath string
	Name       string
	Dir        string
	// TestOf is set on an external test package to the import path of the
	// package that it tests. Rules for that package cover it too.
	TestOf string

	Standard bool
	// MainModule is true in the modules being worked on.
	MainModule bool
	// Tool is true for a tool of the main modules.
	Tool bool
	// Named is true when go's command line names the package.
	Named bool
	// Outside is true when the package exists, but this build leaves it out.
	Outside bool

	// Imports holds import paths, those of the tests too if they are built.
	Imports []string
	// Files holds the paths of the Go files that this build compiles.
	Files []string

	// Source is needed only for the packages that NeedSource returns.
	Source *Source
}

// Source is what a package's Go files declare, on any platform, tests included.
type Source struct {
	Functions []Function
	// Generics holds the names of the generic functions and types.
	Generics []string
	// Qualified holds each Y of an X.Y in the files: the names that the package
	// may take from its imports.
	Qualified []string
	// Expectations holds the //optbuild:expect lines inside function bodies.
	Expectations []LineExpectation
	// Broken is true when a file has a syntax error, which may hide functions.
	Broken bool
}

// A Function is a function or method declaration.
type Function struct {
	// Name is "F" or "T.M", whatever the receiver's kind.
	Name string
	// File is the declaring file's path; Line and EndLine are physical lines.
	File          string
	Line, EndLine int

	PointerReceiver bool
	// GenericReceiver and GenericFunc tell where the type parameters are.
	GenericReceiver, GenericFunc bool
	// NoBody is true for a function that is written in assembly or linked in.
	NoBody  bool
	NoSplit bool
	// Excluded is true when this build does not compile File.
	Excluded bool
	// Rules holds what the directives in its doc comment ask for.
	Rules []config.Rule
}

// A LineExpectation is a claim about one line of a function's body.
type LineExpectation struct {
	File string
	// Line is the physical line that the claim covers.
	Line   int
	Expect []config.Expectation
	Origin config.Origin
}

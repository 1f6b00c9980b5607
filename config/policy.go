// Package config reads optbuild's policy: the TOML file, the //optbuild:
// directives, and the names of packages and functions that both use.
//
// It checks everything that can be checked without looking at a program.
// Package buildflags decides what a Policy means for a set of packages.
package config

import (
	"fmt"
	"go/build/constraint"
)

// FileName is the name under which a policy is found.
const FileName = "optbuild.toml"

// A Policy is a set of rules. Their order never matters.
type Policy struct {
	// Rules holds the rules of every profile; InForce selects among them.
	Rules []Rule
	// Profiles holds the names of the declared profiles, sorted.
	Profiles []string
}

// A Rule gives settings to a package or a function.
type Rule struct {
	Target Target
	Settings
	// When limits the rule to some builds. Nil means all of them.
	When   constraint.Expr
	Reason string
	// Profile names the profile that the rule belongs to, if any.
	Profile string
	Source  Source
	Origin  Origin
}

// A Source is the kind of place that a rule comes from.
type Source int

// The sources of a rule.
const (
	FromPolicy Source = iota
	FromDirective
	// FromCommandLine rules beat all others.
	FromCommandLine
)

// An Origin is where a rule was written: a line of a file, or a flag.
type Origin struct {
	// File is a path as messages show it. For a rule from the command line it
	// is the flag, such as "--optnone parse.Next", and Line is 0.
	File string
	Line int
}

func (o Origin) String() string {
	if o.Line == 0 {
		return o.File
	}
	return fmt.Sprintf("%s:%d", o.File, o.Line)
}

// Settings are what a rule asks for. A zero field is not set; an empty list
// that is not nil is set, and replaces a wider rule's list.
type Settings struct {
	Optimize      Switch
	Inline        Inline
	Keep          Switch
	Disable       []string
	NoinlineCalls []Target
	Gcflags       []string
	Expect        []Expectation
}

// A Switch is a boolean setting that may be left out.
type Switch int

// The states of a Switch.
const (
	Unset Switch = iota
	On
	Off
)

// Inline is the value of the inline setting.
type Inline string

// The values of the inline setting.
const (
	InlineNever  Inline = "never"
	InlineAuto   Inline = "auto"
	InlineAlways Inline = "always"
)

// An Expectation is a claim that "optbuild check" tests.
type Expectation string

// The values of the expect setting.
const (
	ExpectInlinable      Expectation = "inlinable"
	ExpectInline         Expectation = "inline"
	ExpectNoEscape       Expectation = "no-escape"
	ExpectNoBoundsChecks Expectation = "no-bounds-checks"
)

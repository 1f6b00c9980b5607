package wrap_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/internal/testkit"
)

const selectable = `
-- main.go --
package main

import "example.com/app/calc"

func main() { println(calc.A(1), calc.B(2), calc.C(3), calc.Hook(4)) }
-- calc/ab.go --
package calc

//go:noinline
func A(n int) int { x := n * 3; return x + 1 }

//go:noinline
func B(n int) int {
	x := n * 5
	return x + 2
}
-- calc/c.go --
package calc

//go:noinline
func C(n int) int { x := n * 7; return x + 3 }

var Hook = func(n int) int {
	x := n * 9
	return x + 4
}
`

// unoptimized returns the functions of calc that have the code of -N -l. The rest must have go's usual code.
func unoptimized(d *testkit.Dir, args ...string) string {
	d.T.Helper()
	const symbols = `^example.com/app/calc\.`
	got := d.Disassemble(build(d, "optbuild", args...), symbols)
	slow, fast := d.Disassemble(build(d, "go", "-gcflags=./calc=-N -l"), symbols), d.Disassemble(build(d, "go"), symbols)
	var names []string
	for symbol := range fast {
		if !slices.Equal(got[symbol], fast[symbol]) {
			names = append(names, strings.TrimPrefix(symbol, "example.com/app/calc."))
			if !slices.Equal(got[symbol], slow[symbol]) {
				d.T.Errorf("%s is neither optimized nor unoptimized:\n%v", symbol, got[symbol])
			}
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestOptnoneSelects(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, selectable)
	d.Write("optbuild.toml", `functions."./calc.A" = { optimize = true }`)
	for selection, want := range map[string]string{
		"calc.A":              "A",
		"./calc":              "A B C init.func1",
		"calc/ab.go":          "A B",
		"ab.go:8":             "B",
		d.Join("calc/c.go:7"): "init.func1",
	} {
		if got := unoptimized(d, "--optnone", selection); got != want {
			t.Errorf("--optnone %s un-optimized %q, want %q", selection, got, want)
		}
	}
	d.Write("other/other.go", "package other\n\nfunc F() {}\n")
	for _, selection := range []string{"./other.F", "other/other.go"} {
		testkit.Contains(t, d.Run("optbuild", "build", "--optnone", selection).Stderr, selection+" names nothing in this build")
	}
	testkit.Contains(t, d.Expect(2, "optbuild", "build", "--optnone", "none.go:3").Stderr, "cannot read none.go")
}

func TestOptnoneDirective(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, strings.Replace(selectable, "//go:noinline\nfunc B", "//optbuild:optnone\n//go:noinline\nfunc B", 1))
	if got := unoptimized(d); got != "B" {
		t.Errorf("un-optimized %q", got)
	}
}

func TestChanged(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, selectable).With("GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com")
	testkit.Contains(t, d.Expect(2, "optbuild", "build", "--changed").Stderr, "not a git repository")
	d.Run("sh", "-ec", "git init -q; git add .; git commit -qm one; git tag one")
	testkit.Contains(t, d.Run("optbuild", "build", "--changed").Stderr, "no function of this build differs from HEAD")

	// A moves down, B changes, and C moves to a file that git does not track.
	d.Write("calc/ab.go", strings.NewReplacer("calc\n", "calc\n\n// More.\n", "n * 5", "n * 11").Replace(d.Read("calc/ab.go")))
	d.Run("mv", "calc/c.go", "calc/moved.go")
	if got := unoptimized(d, "--changed"); got != "B" {
		t.Errorf("un-optimized %q", got)
	}
	d.Run("sh", "-ec", "git add .; git commit -qm two")
	d.Write("calc/moved.go", strings.Replace(d.Read("calc/moved.go"), "n * 7", "n * 13", 1))
	if got := unoptimized(d, "--changed=one"); got != "B C" {
		t.Errorf("since the first commit, un-optimized %q", got)
	}
	testkit.Contains(t, d.Expect(2, "optbuild", "build", "--changed=nope").Stderr, `git knows no revision "nope"`)
}

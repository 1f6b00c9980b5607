//go:build unix

package bisect

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/optbuild/optbuild/internal/testkit"
)

// Each of A, B and C returns whether it was inlined, which optimization decides.
const library = `
-- lib/lib.go --
package lib

import "runtime"

func A() bool { return inlined() }

func B() bool { return inlined() }

func C() bool { return inlined() }

//go:noinline
func inlined() bool {
	pcs := make([]uintptr, 4)
	frame, _ := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)]).Next()
	return frame.Func == nil
}
`

// program returns a module with the given body for main.
func program(t *testing.T, body string) *testkit.Dir {
	slow(t)
	t.Parallel()
	return lean(testkit.Module(t, library+`
-- main.go --
package main

import (
	"os"
	"time"

	"example.com/app/lib"
)

var _, _ = time.Sleep, lib.A

func fail(message string) {
	os.Stdout.WriteString(message + "\n")
	os.Exit(1)
}

func main() {
`+body+`
}
`))
}

func inLib(names ...string) []string {
	for i := range names {
		names[i] = "example.com/app/lib." + names[i]
	}
	return names
}

func TestTwoThatMustBothChange(t *testing.T) {
	d := program(t, `if lib.A() || lib.C() { fail("wrong") }`)
	search(d, inLib("A", "C"), "--in", "./lib", "--write", "run", ".")
	d.Expect(1, "go", "run", ".")
	d.Run("optbuild", "run", ".")
}

func TestCalleeThatMustStayACall(t *testing.T) {
	d := program(t, `if lib.B() { fail("wrong") }`)
	if a := search(d, []string{"main.main"}, "--write", "run", "main.go"); !a.Inlining {
		t.Errorf("got %+v", a)
	}
	testkit.Contains(t, d.Read("optbuild.toml"), `noinline_calls = ["./lib.B"]`)
	d.Run("optbuild", "run", ".")
}

func TestFailureOnlyWhenUnoptimized(t *testing.T) {
	d := program(t, `if !lib.B() || !lib.C() { fail("wrong") }`)
	if a := search(d, inLib("B"), "--in", "./lib", "--write", "run", "."); !a.Inverted || !slices.Equal(a.Partners, inLib("C")) {
		t.Errorf("got %+v", a)
	}
	d.Write("optbuild.toml", d.Read("optbuild.toml")+"[packages]\n\"./lib\" = { optimize = false }\n")
	d.Run("optbuild", "run", ".")
}

func TestFailureThatThePolicyBringsOn(t *testing.T) {
	d := program(t, `if !lib.B() { fail("wrong") }`)
	d.Write("optbuild.toml", "[packages]\n\"./lib\" = { optimize = false }\n")
	d.Expect(1, "optbuild", "run", ".")
	search(d, inLib("B"), "--in", "./lib", "--write", "run", ".")
	d.Run("optbuild", "run", ".")
}

func TestTestsAndTheStockCommands(t *testing.T) {
	d := program(t, "")
	d.Write("lib/lib_test.go", `package lib_test
import ("testing"; "example.com/app/lib")
func TestAlways(t *testing.T) { t.Fail() }
func TestB(t *testing.T) {
	if lib.B() { t.Fail() }
}`)
	r := d.Run("optbuild", "bisect", "test", "-run", "TestB", "./lib")
	testkit.Contains(t, r.Stdout, "lib_test.TestB  lib/lib_test.go:4", "Inlining decides it", "example.com/app/lib.B", "race", "unsafe")
	testkit.Contains(t, r.Stderr, "left in this step")

	lines := strings.Split(strings.TrimSpace(r.Stdout), "\n")
	d.Expect(1, "sh", "-c", lines[len(lines)-2])
	d.Run("sh", "-c", lines[len(lines)-1])
}

func TestTestCacheIsBypassed(t *testing.T) {
	d := program(t, "")
	// Go does not track files outside the module, so it would cache this test.
	log := t.TempDir() + "/log"
	d.Write("lib/lib_test.go", `package lib
import ("testing"; "os")
func TestLog(t *testing.T) {
	f, _ := os.OpenFile("`+log+`", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	f.WriteString("x")
}`)
	if a := search(d, nil, "--in", "./lib", "--count", "3", "test", "./..."); a.Status != "never-fails" || d.Read(log) != "xxxxxx" {
		t.Errorf("got %+v after %d runs", a, len(d.Read(log)))
	}
}

func TestCheckAndMatch(t *testing.T) {
	d := program(t, `
	if !lib.A() { fail("something else") }
	if lib.C() { println("wrong") }`)
	const check = `./app >out 2>&1 || exit; ! grep wrong out`
	a := search(d, inLib("C"), "--in=./lib", "--write", "--check", check, "--match", "^wrong$", "build", "-ldflags=-s", "-o", "app", ".")
	if !slices.Equal(a.Skipped, inLib("A")) {
		t.Errorf("got %+v", a)
	}
	testkit.Contains(t, d.Read("optbuild.toml"), "bisect: the check after go build . fails")
	// The binary that stays is the one that go build makes.
	testkit.Contains(t, d.Run("./app").Stderr, "wrong")
}

func TestCheckReadsTheOutputOfARunThatReadsAFile(t *testing.T) {
	d := program(t, `
	input := make([]byte, 3)
	os.Stdin.Read(input)
	if !lib.A() { os.Stdout.WriteString(string(input) + os.Args[1] + "\n") }`)
	d.Write("input", "abc")
	r := d.Run("sh", "-c", `"$0" bisect --format json --in ./lib --check 'grep -qx abc--count' run . --count <input`, testkit.Binary(t))
	if a := decode(t, r.Stdout); !slices.Equal(a.Functions, inLib("A")) {
		t.Errorf("got %v", r)
	}
}

func TestLinkErrorIsNotTheFailure(t *testing.T) {
	d := program(t, `if lib.Spare() || lib.C() { fail("wrong") }`)
	// The call to a missing symbol is dead code only to the optimizer.
	d.Write("lib/spare.go", "package lib\nfunc missing()\n//go:noinline\nfunc Spare() bool {\nif off() { missing() }\nreturn false\n}\n//go:nosplit\nfunc off() bool { return false }\n")
	d.Write("lib/empty.s", "")
	if a := search(d, inLib("C"), "--in", "./lib", "run", "."); !slices.Equal(a.Skipped, inLib("Spare")) {
		t.Errorf("got %+v", a)
	}
}

// counted fails on every third run, while the condition holds.
func counted(condition string) string {
	return `
	runs, _ := os.ReadFile("runs")
	os.WriteFile("runs", append(runs, 'x'), 0o666)
	if len(runs)%3 == 0 && ` + condition + ` { fail("wrong") }`
}

func TestFlakyFailure(t *testing.T) {
	search(program(t, counted("lib.C()")), inLib("C"), "--in", "./lib", "--count", "3", "run", ".")
}

func TestFlakyFailureWithNoCulprit(t *testing.T) {
	r := program(t, counted("true")).Expect(1, "optbuild", "bisect", "--in", "./lib", "run", ".")
	testkit.Contains(t, r.Stdout, "Inconclusive", "--count")
	if strings.Contains(r.Stdout, "lib.") {
		t.Errorf("a function is blamed:\n%s", r.Stdout)
	}
}

func TestHang(t *testing.T) {
	// The program is the check's child, and has to be stopped with it.
	d := program(t, `if lib.B() { time.Sleep(time.Hour) }`)
	r := d.Run("optbuild", "bisect", "--in", "./lib", "--timeout", "1s", "--check", "./app; exit", "build", "-ldflags=-s", "-o", "app", ".")
	testkit.Contains(t, r.Stdout, "times out", "lib.B")
}

func TestSignalTellsWhatIsKnownAndLeavesNothingBehind(t *testing.T) {
	d := program(t, `
	runs, _ := os.ReadFile("runs")
	os.WriteFile("runs", append(runs, 'x'), 0o666)
	if len(runs) == 2 { time.Sleep(time.Minute) }
	if lib.C() { fail("wrong") }`)
	for sig, args := range map[syscall.Signal]string{syscall.SIGINT: "run", syscall.SIGHUP: "run", syscall.SIGTERM: "--check ./app build -ldflags=-s"} {
		d.Write("runs", "")
		temp := t.TempDir()
		ending := d.With("GOTMPDIR="+temp).Signal(sig, "trial 2,", strings.Fields("bisect --in ./lib --write "+args+" .")...)
		if ending.EndedBy != sig || strings.Contains(ending.Output, "that of a trial") != (args != "run") {
			t.Errorf("%v ended it with %v", sig, ending)
		}
		testkit.Contains(t, ending.Output, "Interrupted after 2 builds", "example.com/app/lib.C")
		testkit.NothingLeft(t, temp)
	}
}

func TestClosedPipeAndOrphansLeaveNothingBehind(t *testing.T) {
	d, temp := program(t, `
	if len(os.Args) > 1 { time.Sleep(time.Minute) }
	os.StartProcess(os.Args[0], []string{"app", "child"}, &os.ProcAttr{})
	lib.A()`), t.TempDir()
	d.With("GOTMPDIR="+temp).Run("sh", "-c", `"$0" bisect --in ./lib run . 2>&1 | head -1`, testkit.Binary(t))
	testkit.NothingLeft(t, temp)
}

func TestTestThatIsStoppedLeavesNothingBehind(t *testing.T) {
	d, temp := program(t, ""), t.TempDir()
	d.Write("lib/lib_test.go", "package lib\nimport (\"testing\"; \"time\")\nfunc TestHang(*testing.T) { time.Sleep(time.Minute) }\n")
	if a := search(d.With("GOTMPDIR="+temp), nil, "--in", "./lib", "--timeout", "1s", "test", "./lib"); a.Status != "always-fails" {
		t.Errorf("got %+v", a)
	}
	testkit.NothingLeft(t, temp)
}

func TestWriteKeepsThePolicy(t *testing.T) {
	d := program(t, `if lib.B() { fail("wrong") }`)
	const conflicting = "[functions]\n\"./lib.B\" = { inline = \"auto\" }\n"
	d.Write("optbuild.toml", conflicting)
	r := d.Expect(1, "optbuild", "bisect", "--in", "./lib", "--write", "run", ".")
	testkit.Contains(t, r.Stdout, `"./lib.B" = { inline = "never"`)
	testkit.Contains(t, r.Stderr, "optbuild.toml is left as it was", "optbuild.toml:2", "disagrees")
	if got := d.Read("optbuild.toml"); got != conflicting {
		t.Errorf("the policy became:\n%s", got)
	}

	const head, tail = "\ufeff# ours\r\n[functions]\r\n\"./lib.B\" = { expect = [\"no-escape\"] } # hot\r\n", "\r\n# slow\r\n[profile.debug.packages]\r\n"
	d.Write("optbuild.toml", head+tail)
	d.In("lib").Run("optbuild", "bisect", "--in", ".", "--write", "run", "..")
	if got := d.Read("optbuild.toml"); !strings.HasPrefix(got, head) || !strings.HasSuffix(got, "}\r\n"+tail) {
		t.Errorf("the policy became %q", got)
	}
	d.Run("optbuild", "run", ".")
}

func TestRefusals(t *testing.T) {
	d := program(t, `fail("wrong")`)
	d.Write("n.toml", "[packages]\n\"./lib\" = { gcflags = [\"-N\"] }\n")
	d.Write("broken/broken.go", "package broken\nvar x int = \"\"\n")
	for _, tt := range []struct {
		code int
		args string
		want string
	}{
		{2, "", "needs build, test or run"},
		{2, "vet .", "needs build, test or run"},
		{2, "run ./lib", "one main package"},
		{2, "test -c ./lib", "takes no -c"},
		{2, "--count 0 run .", "--count"},
		{2, "--match ( run .", "--match"},
		{2, "--in ./nowhere run .", "matches no package"},
		{2, "--wirte run .", "did you mean --write"},
		{2, "run -gcflags=all=-N .", "would override every trial"},
		{2, "run -gcflags=./lib=--N=2 .", "-N in the gcflags of example.com/app/lib"},
		{2, "--policy n.toml run .", "-N in the gcflags of example.com/app/lib"},
		{1, "run ./nowhere", "nowhere"},
		{1, "build ./broken", "broken.go:2"},
		{1, "--check ./nothing build .", "cannot be built or checked"},
		{1, "--in . --optnone main.fail run .", "still fails with everything off in all 2 functions"},
		{1, "--in . --match right run -gcflags=./lib=-N .", "The failure does not show"},
	} {
		r := d.Expect(tt.code, "optbuild", strings.Fields("bisect "+tt.args)...)
		testkit.Contains(t, r.Stdout+r.Stderr, tt.want)
	}
}

package report_test

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/optbuild/optbuild/internal/testkit"
	"github.com/optbuild/optbuild/report"
)

// everything has a call that stays for each kind of reason.
var everything = `
-- optbuild.toml --
[functions]
"./lib.Ruled" = { inline = "never", reason = "patched in tests" }
-- lib/lib.go --
package lib

var Sink any

func Ruled(x int) int  { return Leaf(x) }
func Leaf(x int) int   { return x * x }
func Middle(x int) int { return Leaf(x) + 1 }
func Medium(x int) int { ` + padding(5) + `return x }
func Near(x int) int   { ` + padding(12) + `return x }
func Tidy()            { defer func() { Sink = nil }() }
func Rest()            { Sink = nil }
func Down(x int) int   { if x == 0 { return 0 }; return Down(x - 1) }

func Keep(s []int) {
	v := s[3]
	Sink = &v
}
-- main.go --
package main

import "example.com/app/lib"

type T struct{}

func (T) M() {}

func main() {
	defer lib.Rest()
	println(lib.Ruled(1), lib.Middle(n), lib.Near(1), lib.Near(2))
	lib.Tidy()
	var i interface{ M() } = T{}
	i.M()
}

var n = lib.Down(3)

func big(x int) int {
	x = lib.Medium(x) + lib.Leaf(x)
	` + padding(900) + `
	return x
}
`

func TestReport(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, everything)
	r := load(d)
	has(t, calls(r),
		"main.go:10:16 main.main > lib.Rest go-defer",
		"main.go:11:19 main.main > lib.Ruled rule",
		"main.go:11:34 main.main > lib.Middle inlined",
		"main.go:11:34 main.main > lib.Middle > lib.Leaf inlined",
		"main.go:11:47 main.main > lib.Near cost",
		"main.go:11:60 main.main > lib.Near cost",
		"main.go:12:10 main.main > lib.Tidy callee",
		"main.go:14:5 main.main > main.T.M inlined",
		"main.go:17:17 main.init > lib.Down > lib.Down recursion",
		"main.go:20:16 main.big > lib.Medium big-caller",
		"main.go:20:30 main.big > lib.Leaf inlined",
		// The shim compiles a copy of this file, with lines inserted.
		"lib/lib.go:5:37 lib.Ruled > lib.Leaf inlined",
		"lib/lib.go:7:37 lib.Middle > lib.Leaf inlined")
	equal(t, notes(r.Escapes), "lib/lib.go:15 lib.Keep: moved to heap: v")
	equal(t, notes(r.BoundsChecks), "lib/lib.go:15 lib.Keep: index bounds check")
	equal(t, notes(r.Devirtualized), "main.go:14 main.main: devirtualizing i.M to T")
	if f := function(t, r, "example.com/app/lib.Near"); f.Inlinable || f.Cost != 86 || f.Budget != 80 || f.Reason != "too complex" || f.Line != 9 || r.NearMisses[0].Function != f.Name {
		t.Errorf("got %+v, and near misses %+v", f, r.NearMisses)
	}
	if f := function(t, r, "example.com/app/lib.Ruled"); f.Inlinable || !f.Optimized || !slices.Equal(f.Rules, []string{"optbuild.toml:2"}) {
		t.Errorf("got %+v", f)
	}
	if f := function(t, r, "main.T.M"); f.Inlined != 1 {
		t.Errorf("a wrapper's call was counted: %+v", f)
	}

	t.Run("text", func(t *testing.T) {
		text := d.Run("optbuild", "report")
		testkit.Contains(t, text.Stdout, "12 functions in 2 packages", "Governed by the policy\n  example.com/app/lib.Ruled", "patched in tests", "cost 86, 6 over")
		if strings.Contains(text.Stdout, "\x1b") || text.Stderr != "" {
			t.Errorf("colour or noise in a pipe: %v", text)
		}
	})
	t.Run("filters", func(t *testing.T) {
		equal(t, calls(load(d, "--function", "lib.Mi*", "--kind", "inlined", "--package", "./lib")), "lib/lib.go:7:37 lib.Middle > lib.Leaf inlined")
		if got := d.Run("optbuild", "report", "--kind", "escapes").Stdout; got != "lib/lib.go:15:2: example.com/app/lib.Keep: moved to heap: v\n" {
			t.Error(got)
		}
		oneLine(t, d.Expect(2, "optbuild", "report", "--kind", "escape,bound"), `"escape"`, `did you mean "escapes"`)
		oneLine(t, d.Expect(2, "optbuild", "report", "--function", "lib.Lef"), "lib.Leaf")
		oneLine(t, d.Expect(2, "optbuild", "report", "--package", "./nope"), "./nope")
		oneLine(t, d.Expect(2, "optbuild", "report", "--format", "xml"), `"xml"`)
	})
	t.Run("same bytes", func(t *testing.T) {
		d.Run("optbuild", "report", "--format", "json", "--output", "first.json")
		first := d.Read("first.json")
		// Paths are relative to the working directory, and nothing else changes.
		below := d.In("lib").Run("optbuild", "report", "--format", "json", "../...").Stdout
		below = strings.NewReplacer(`"../`, `"`, ` ../`, ` `, `"lib.go`, `"lib/lib.go`).Replace(below)
		for name, text := range map[string]string{
			"again":     d.Run("optbuild", "report", "--format", "json").Stdout,
			"-C":        d.In("lib").Run("optbuild", "report", "-C", d.Path, "--format", "json").Stdout,
			"-m and -S": d.Run("optbuild", "report", "--format", "json", "-gcflags=-m -m -m -S -C").Stdout,
			"GOFLAGS":   d.With("GOFLAGS=-json").Run("optbuild", "report", "--format", "json").Stdout,
			"from lib":  below,
		} {
			if text != first {
				t.Errorf("%s: got\n%s\nwant\n%s", name, text, first)
			}
		}
	})
	t.Run("the user's -l", func(t *testing.T) {
		r := load(d, "-gcflags=-l")
		has(t, calls(r), "main.go:11:34 main.main > lib.Middle caller")
		if f := function(t, r, "example.com/app/lib.Leaf"); f.Inlinable || !strings.Contains(f.Reason, "-l") {
			t.Errorf("got %+v", f)
		}
	})
	t.Run("schema", func(t *testing.T) {
		d.Write("lib/more.go", "package lib\n\n//optbuild:expect no-escape\nfunc Box[T any](v T) *T { return &v }\n\nvar _ = Box(1)\n")
		document, err := jsonschema.UnmarshalJSON(strings.NewReader(d.Run("optbuild", "report", "--format", "json").Stdout))
		if err == nil {
			err = jsonschema.NewCompiler().MustCompile("../../../docs/report.schema.json").Validate(document)
		}
		if err != nil {
			t.Error(err)
		}
	})
}

func TestNamesAndPositions(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- a/rand/x.go --
package rand

func N(n int) int { return n }
-- b/rand/x.go --
package rand

func N(n int) int { return n }
-- yaml.v3/x.go --
package yaml

import "example.com/app/b/rand"

func At[T any](s []T) T { return s[rand.N(2)] }
-- cmd/one/x.go --
package main

import (
	other "example.com/app/a/rand"
	"example.com/app/b/rand"
	"example.com/app/yaml.v3"
)

func main() { println(other.N(1), rand.N(2), yaml.At([]int{1, 2, 3}), run(nil)) }

//line gen.y:40:1
func run(s []int) int { return s[rand.N(1)] }
-- cmd/two/x.go --
package main

func main() {}

func run() {}
`)
	for _, flags := range [][]string{nil, {"-gcflags=example.com/...=-trimpath=" + d.Path}, {"-trimpath"}} {
		r := load(d, flags...)
		equal(t, calls(r),
			"cmd/one/gen.y:40:40 main.run > b/rand.N inlined",
			"cmd/one/x.go:9:30 main.main > a/rand.N inlined",
			"cmd/one/x.go:9:41 main.main > b/rand.N inlined",
			"cmd/one/x.go:9:53 main.main > yaml%2ev3.At[...] inlined",
			"cmd/one/x.go:9:53 main.main > yaml%2ev3.At[...] > b/rand.N inlined",
			"cmd/one/x.go:9:74 main.main > main.run inlined",
			"cmd/one/x.go:9:74 main.main > main.run > b/rand.N inlined",
			"yaml.v3/x.go:5:42 yaml%2ev3.At[...] > b/rand.N inlined")
		has(t, notes(r.BoundsChecks), "cmd/one/gen.y:40 main.run: index bounds check", "yaml.v3/x.go:5 yaml%2ev3.At[...]: index bounds check")
		for _, f := range r.Functions {
			if f.Name == "main.run" && (f.Inlined == 1) != (f.Package == "example.com/app/cmd/one") {
				t.Errorf("two main packages are mixed up: %+v", f)
			}
		}
	}
}

func TestGenericsAppearOnce(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- lib/lib.go --
package lib

//go:noinline
func stay() int { return 1 }

//go:noinline
func At[T any](s []T) T { return s[stay()+stay()] } //optbuild:expect no-escape

var A = At([]int{1, 2, 3})
-- use/use.go --
package use

import "example.com/app/lib"

var B, C = lib.At([]string{}), lib.At([]int{})
`)
	r := load(d, "--function", "lib.stay")
	equal(t, calls(r), "lib/lib.go:7:40 lib.At[...] > lib.stay callee", "lib/lib.go:7:47 lib.At[...] > lib.stay callee")
	equal(t, r.Calls[0].Shapes, "go.shape.int", "go.shape.string")
	// The flags that count are those of the package that instantiates it.
	if f := function(t, load(d, "-gcflags=./use=-N"), "example.com/app/lib.At[...]"); f.Optimized || len(f.Shapes) != 2 {
		t.Errorf("got %+v", f)
	}
}

func TestRulesOfTheHookedCompiler(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- p.go --
package p

func Big(x int) int   { `+padding(30)+`return x }
func Leaf(x int) int  { return x * x }
func Raw(s []int) int { return Leaf(s[1]) + Big(2) }
func Picky() int      { return Leaf(1) + Raw(nil) }

//go:nosplit
func Tight() {}
-- optbuild.toml --
[functions]
"p.Big"   = { inline = "always" }
"p.Raw"   = { optimize = false, expect = ["no-bounds-checks"] }
"p.Picky" = { noinline_calls = ["p.Leaf"] }
"p.Ti*"   = { optimize = false }
`)
	r := load(d)
	var got []string
	for _, c := range r.Calls {
		got = append(got, fmt.Sprintln(c.Line, path.Ext(c.Callee), c.Inlined, c.Rules))
	}
	equal(t, got, "5 .Leaf false [optbuild.toml:3]\n", "5 .Big true [optbuild.toml:2]\n", "6 .Leaf false [optbuild.toml:4]\n", "6 .Raw false [optbuild.toml:3]\n")
	if function(t, r, "example.com/app.Raw").Optimized || len(r.Skipped) != 1 || r.Skipped[0].Function != "example.com/app.Tight" {
		t.Errorf("got %+v, and skipped %+v", r.Functions, r.Skipped)
	}
	equal(t, findings(d), "p.go:5 no-bounds-checks example.com/app.Raw")
}

func TestOtherProcessors(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, "-- p.go --\npackage p\n\n//go:noinline\nfunc g() {}\nfunc h() { g() }\nfunc F() { h(); g() }\n"+
		"func heap(x int) *int { return &x }\nfunc static() func() { return func() {} }\n")
	for _, target := range [][]string{{"GOOS=windows", "GOARCH=386"}, {"GOOS=darwin", "GOARCH=arm64"}, {"GOARCH=arm"}, {"GOARCH=riscv64"}, {"GOARCH=ppc64le"}, {"GOARCH=loong64"}, {"GOOS=js", "GOARCH=wasm"}} {
		var got []string
		r := load(d.With(append([]string{"GOOS=linux"}, target...)...))
		for _, call := range calls(r) {
			got = append(got, strings.ReplaceAll(call, "example.com/app.", ""))
		}
		t.Run(strings.Join(target, ","), func(t *testing.T) {
			equal(t, got, "p.go:5:13 h > g callee", "p.go:6:13 F > h inlined", "p.go:6:13 F > h > g callee", "p.go:6:18 F > g callee")
			equal(t, notes(r.Escapes), "p.go:7 example.com/app.heap: moved to heap: x")
		})
	}
}

func TestCgoAndCover(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- p.go --
package p

// static int one(void) { return 1; }
import "C"

func twice(n int) int { return 2 * n }

func F(s []int) int {
	return s[twice(int(C.one()))]
}
`)
	if d.Run("go", "env", "CGO_ENABLED").Stdout != "1\n" {
		t.Skip("cgo is off")
	}
	for _, flags := range [][]string{nil, {"-cover"}} {
		r := load(d, flags...)
		if len(r.Functions) != 2 || function(t, r, "example.com/app.twice").Inlined != 1 {
			t.Errorf("%v: got %+v", flags, r.Functions)
		}
		equal(t, notes(r.BoundsChecks), "p.go:9 example.com/app.F: index bounds check")
	}
}

func TestReasonsOfCalleesOutsideTheReport(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- p/p.go --
package p

import "example.com/app/lib"

func F(x int) int { return lib.Large(x) + lib.Defers(x) + lib.Outer(x) }
-- lib/lib.go --
package lib

import "example.com/app/deep"

func Large(x int) int  { `+padding(20)+`return x }
func Defers(x int) int { defer println(); return x }
func Outer(x int) int  { return deep.Marked(x) }
-- deep/deep.go --
package deep

//go:noinline
func Marked(x int) int { return x }
`)
	list := func() string { return d.Run("optbuild", "report", "--kind", "not-inlined", "./p").Stdout }
	cold := list()
	testkit.Contains(t, cold, "lib.Large: not inlined: too complex: cost 142 exceeds the budget of 80",
		"lib.Defers: not inlined: contains a defer statement", "deep.Marked: not inlined: marked go:noinline")
	if warm := list(); warm != cold {
		t.Errorf("got\n%s\nand then\n%s", cold, warm)
	}
	testkit.Contains(t, d.Run("optbuild", "explain", "./p.F", "./p").Stdout, "cost 142 exceeds")
	if r := load(d, "./p"); len(r.Packages) != 1 || len(r.Functions) != 1 {
		t.Errorf("the callees' packages joined the report: %+v", r.Packages)
	}

	d.Write("lib/lib.go", strings.Replace(d.Read("lib/lib.go"), "x = x*x + 1; ", "", 1))
	testkit.Contains(t, list(), "cost 135 exceeds")
}

func TestCalleeOfAnIndirectImport(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- p.go --
package p

import "example.com/app/lib"

func F() int { return lib.V.Get() }
-- lib/lib.go --
package lib

import "example.com/app/deep"

var V deep.T
-- deep/deep.go --
package deep

type T struct{ n int }

func (t T) Get() int { return t.n }
`)
	testkit.Contains(t, d.Run("optbuild", "report", "--kind", "not-inlined").Stdout, "lacks its body, as example.com/app does not import example.com/app/deep itself")
	d.Write("import.go", "package p\n\nimport _ \"example.com/app/deep\"\n")
	has(t, calls(load(d)), "p.go:5:32 example.com/app.F > deep.T.Get inlined")
}

func TestLeavesTheBuildAlone(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, everything)
	d.Run("optbuild", "build", "-o", "plain", ".")
	if said := d.With("OPTBUILD_CACHE="+t.TempDir()).Run("optbuild", "report").Stderr; said != "" {
		t.Errorf("the stock compiler needs no set-up, but a report said: %s", said)
	}
	if log := d.Run("optbuild", "build", "-x", "-o", "again", ".").Stderr; regexp.MustCompile(`/compile(\.exe)?"? -o`).MatchString(log) {
		t.Errorf("a build after a report compiled:\n%s", log)
	}
	if log := d.Run("optbuild", "report", "-x").Stderr; regexp.MustCompile(`/compile(\.exe)?"? -o`).MatchString(log) {
		t.Errorf("a second report compiled:\n%s", log)
	}

	built := d.Run("optbuild", "build", "--report", "-o", "reported", ".")
	testkit.Contains(t, built.Stderr, "functions in 2 packages", "example.com/app/lib.Ruled")
	if built.Stdout != "" || d.Read("reported") != d.Read("plain") {
		t.Errorf("--report changed the binary, or wrote to stdout: %v", built)
	}
	testkit.Contains(t, d.Run("optbuild", "run", "--report", ".").Stderr, "example.com/app/lib.Ruled")
	testkit.Contains(t, d.With("GOBIN="+t.TempDir()).Run("optbuild", "install", "--report").Stderr, "example.com/app/lib.Ruled")
	d.Write("lib/lib_test.go", "package lib\n\nimport \"testing\"\n\nfunc TestFails(t *testing.T) { t.Fail() }\n")
	testkit.Contains(t, d.Expect(1, "optbuild", "test", "--report", "-vet=off", "./lib", "-run", "Fails").Stderr, "example.com/app/lib.Ruled")
}

func TestCompileErrorsReadAsUnderGo(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, everything)
	// The first is found before the compiler prints any remark, and the second after.
	for _, fault := range []string{"//line gen.y:7\nfunc F() { undefined() }", "func F() { var x [1 << 40]byte; Sink = x[Leaf(1)]; G(x) }\n\n//go:noinline\nfunc G([1 << 40]byte) {}"} {
		d.Write("lib/bad.go", "package lib\n\n"+fault+"\n")
		want := d.Expect(1, "go", "build", "./...")
		for _, verb := range []string{"report", "check"} {
			if got := d.Expect(1, "optbuild", verb); got != want {
				t.Errorf("%s: got %v, want %v", verb, got, want)
			}
		}
	}
}

// A profile of this program has one hot call, of a function over the budget.
var profiled = `
-- lib/lib.go --
package lib

func Hot(x int) int  { ` + padding(30) + `return x }
func Cold(x int) int { ` + padding(30) + `return x }

func Loop(x int) int {
	x = Cold(x)
	for range 1000 {
		x = Hot(x)
	}
	return x
}
-- main.go --
package main

import "example.com/app/lib"

func main() { println(lib.Loop(1)) }
`

func TestProfiles(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, profiled)
	d.Write("lib/lib_test.go", "package lib\n\nimport \"testing\"\n\nfunc BenchmarkLoop(b *testing.B) {\n\tfor b.Loop() {\n\t\tLoop(1)\n\t}\n}\n")
	d.Run("go", "test", "-vet=off", "-bench=.", "-benchtime=10000x", "-cpuprofile=cpu.pprof", "./lib")

	first, _, _ := strings.Cut(d.Run("optbuild", "report", "--pprof", "cpu.pprof").Stdout, "\n")
	testkit.Contains(t, first, "lib/lib.go:9:10:", "%", "lib.Loop → example.com/app/lib.Hot: not inlined: too complex")
	d.Write("cut.pprof", d.Read("cpu.pprof")[:100])
	oneLine(t, d.Expect(1, "optbuild", "report", "--pprof", "cut.pprof"), "cut.pprof: not a pprof profile")
	oneLine(t, d.Expect(1, "optbuild", "report", "--pprof", "main.go"), "main.go: not a pprof profile")

}

// hotProfile says that Loop calls Hot. A comment makes it new to go's cache.
func hotProfile(t *testing.T, comments ...string) string {
	loop := &profile.Function{ID: 1, Name: "example.com/app/lib.Loop", StartLine: 6}
	hot := &profile.Function{ID: 2, Name: "example.com/app/lib.Hot", StartLine: 3}
	stack := []*profile.Location{{ID: 1, Line: []profile.Line{{Function: hot, Line: 3}}}, {ID: 2, Line: []profile.Line{{Function: loop, Line: 9}}}}
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "samples", Unit: "count"}}, Comments: comments,
		Sample: []*profile.Sample{{Location: stack, Value: []int64{100}}}, Location: stack, Function: []*profile.Function{loop, hot},
	}
	var data strings.Builder
	if err := p.Write(&data); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestPGO(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, profiled)
	// No build has seen this profile.
	d.Write("new.pprof", hotProfile(t, d.Path))
	has(t, calls(load(d, "-pgo=new.pprof", "./lib")), "lib/lib.go:9:10 lib.Loop > lib.Hot inlined")

	// A program's profile recompiles the runtime, so this one never changes.
	d.Write("default.pgo", hotProfile(t))
	has(t, calls(load(d, "./lib")), "lib/lib.go:9:10 lib.Loop > lib.Hot cost")
	// This leaves in go's cache what the next run will take for the program's copy of the package.
	load(d, ".", "--package", "./lib")
	r := load(d)
	has(t, calls(r), "lib/lib.go:7:10 lib.Loop > lib.Cold cost", "lib/lib.go:9:10 lib.Loop > lib.Hot inlined")
	equal(t, notes(r.PGO), "lib/lib.go:9 lib.Loop: hot call: inlined example.com/app/lib.Hot at cost 212")
	if f := function(t, r, "example.com/app/lib.Hot"); f.Budget != 2000 || f.NotInlined != 0 || !slices.ContainsFunc(r.Packages, func(p report.Package) bool { return p.PGO }) {
		t.Errorf("got %+v in %+v", f, r.Packages)
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, everything)
	d.Write("optbuild.toml", `[functions]
"./lib.R*"    = { inline = "auto" }
"./lib.Ruled" = { inline = "never", reason = "patched in tests" }
`)
	explain := func(args ...string) string { return d.Run("optbuild", append([]string{"explain"}, args...)...).Stdout }
	testkit.Contains(t, explain("lib.Ruled"), "example.com/app/lib.Ruled lib/lib.go:5", "reason: patched in tests",
		"optbuild.toml:3 wins: an exact name beats a wildcard", "main.go:11:19  main.main  not inlined: rule optbuild.toml:3", "Remove the rule")
	testkit.Contains(t, explain("./lib.Near"), "cost 86 exceeds the budget of 80", "0 inlined, 2 not", "Lower its cost by 6")
	testkit.Contains(t, explain("lib.Medium"), "the caller is very big", "Split main.big")
	testkit.Contains(t, explain("example.com/app/lib.Keep"), "moved to heap: v", "from Sink = &v (assign) at lib.go:16", "index bounds check")
	// The function's package need not be named.
	testkit.Contains(t, explain("lib.Leaf", "."), "inlinable: cost 4, budget 80", "main.main → example.com/app/lib.Middle")
	oneLine(t, d.Expect(2, "optbuild", "explain", "lib.Nera"), "did you mean lib.Near?")
	d.Expect(2, "optbuild", "explain")
}

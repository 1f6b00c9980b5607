package functions

import (
	"go/version"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/internal/testkit"
)

func TestOptimizeFalseCoversWhatAFunctionContains(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- optbuild.toml --
[functions]
"main.work" = { optimize = false }
"main.T.M"  = { optimize = false }
"main.init" = { optimize = false }
-- main.go --
package main

var n = 3

func twice(x int) int { return x * 2 }

func upTo(yield func(int) bool) {
	for i := 0; i < n && yield(i); i++ {
	}
}

//go:noinline
func note(x int, done chan int) { done <- x }

func work(x int) (sum int) {
	done := make(chan int, 2)
	defer note(x, done)
	go note(x, done)
	pure := func(y int) int { return twice(y) + 1 }
	add := func(y int) { func() { sum += pure(y) }() }
	for i := range upTo {
		add(i)
	}
	return sum + <-done
}

//go:noinline
func other(x int) int { return func() int { return twice(x) + n }() }

type T struct{ a, b int }

func (t T) M() int { return twice(t.a) + t.b }

//go:noinline
func (t T) N() int { return twice(t.a) - t.b }

var (
	doubled = twice(n)
	hook    = func(x int) int { return twice(x) - 1 }
	table   = map[int]int{1: 1, 2: 2, 3: 3, 4: 4, 5: 5, 6: 6, 7: 7, 8: 8, 9: 9, 10: 10, 11: 11, 12: 12}
	boxed   interface{ M() int }
	bound   func() int
)

func init() { doubled += twice(n) }
func init() { boxed, bound = &T{1, 2}, T{3, 4}.M }

func main() {
	println(work(1), other(2), T{5, 6}.M(), T{5, 6}.N(), boxed.M(), bound(), doubled, hook(1), table[n])
}
`)
	c := compare(t, d)
	c.wantUnoptimized("main.work", "main.work.func1", "main.work.func2", "main.work.func2.1", "main.work-range1",
		"main.work.deferwrap1", "main.work.gowrap2", "main.T.M", "main.(*T).M", "main.T.M-fm",
		"main.init", "main.init.0", "main.init.1", "main.init.func1", "main.map.init.0")
	c.wantUntouched("main.other", "main.T.N")
	c.wantCall(true, "main.main", "main.T.M")
	wantSameOutput(d)
}

const generics = `
-- lib/lib.go --
package lib

func Sum[T ~int | ~float64 | ~uint8](values []T) (sum T) {
	each := func(v T) { sum += v }
	for _, v := range values {
		each(v)
	}
	return sum
}

type Box[T any] struct{ items []T }

func (b *Box[T]) Put(item T) int { b.items = append(b.items, item); return len(b.items) }

//go:noinline
func Last[T any](values []T) T { return values[len(values)-1] }

//go:noinline
func Plain(x int) int { return x*3 + 1 }
-- mid/mid.go --
package mid

import "example.com/app/lib"

func Total[T ~int | ~float64](values ...T) T { return lib.Sum(values) }

//go:noinline
func Direct() int { return lib.Sum([]int{1, 2}) + lib.Last([]int{3}) + lib.Plain(1) }

type Tagged struct {
	X int "]("
}

func NewBox[T any]() *lib.Box[T] { return new(lib.Box[T]) }

//go:noinline
func Own(x int) int { return x*5 + 1 }
-- main.go --
package main

import "example.com/app/mid"

//go:noinline
func own(x int) int { return x*7 + 1 }

func main() {
	println(mid.Direct(), mid.Total(0.5, 1), mid.NewBox[mid.Tagged]().Put(mid.Tagged{}), mid.Own(1), own(1))
}
`

const taggedPut = `lib.(*Box[go.shape.struct { X int "](" }]).Put`

func TestGenericsInEveryImporter(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, generics)
	d.Write("optbuild.toml", `[functions]
"./lib.Sum" = { optimize = false }
"./lib.Box.Put" = { optimize = false }`)
	c := compare(t, d)
	c.wantUnoptimized("lib.Sum[go.shape.int]", "lib.Sum[go.shape.int].func1", "lib.Sum[go.shape.float64]", taggedPut)
	c.wantUntouched("lib.Last[go.shape.int]", "lib.Plain", "mid.Own", "main.own")
	wantSameOutput(d)

	d.Write("late/late.go", `package late
import "example.com/app/lib"
func init() { println(lib.Sum([]uint8{1, 2})) }`)
	d.Write("late.go", "package main\nimport _ \"example.com/app/late\"\n")
	compare(t, d).wantUnoptimized("lib.Sum[go.shape.uint8]")
}

func TestGenericMethod(t *testing.T) {
	if version.Compare(runtime.Version(), "go1.27") < 0 {
		t.Skip("needs Go 1.27")
	}
	t.Parallel()
	d := testkit.Module(t, `
-- go.mod --
module example.com/app
go 1.27
-- optbuild.toml --
[functions]
"./lib.Box.Map" = { optimize = false }
"./lib.Plain.Pick" = { optimize = false }
-- lib/lib.go --
package lib

type Box[T any] struct{ Item T }

func (b *Box[T]) Map[U any](f func(T) U) U { return f(b.Item) }

type Plain struct{}

func (Plain) Pick[U any](a, b U) U { return b }
-- main.go --
package main

import "example.com/app/lib"

func main() { println((&lib.Box[int]{1}).Map(func(i int) bool { return i > 0 }), lib.Plain{}.Pick(1, 2)) }
`)
	compare(t, d).wantUnoptimized("lib.(*Box[go.shape.int]).Map[go.shape.bool]", "lib.Plain.Pick[go.shape.int]")
}

func TestPackageRules(t *testing.T) {
	t.Run("generics and an exception", func(t *testing.T) {
		t.Parallel()
		d := testkit.Module(t, generics)
		d.Write("optbuild.toml", `[packages]
"./lib" = { optimize = false }
[functions]
"./lib.Last" = { optimize = true }`)
		c := compare(t, d)
		c.wantUnoptimized("lib.Plain", "lib.Sum[go.shape.int]", "lib.Sum[go.shape.float64]", taggedPut)
		c.wantUntouched("lib.Last[go.shape.int]", "mid.Own", "main.own")
	})
	t.Run("foreign generics keep their own treatment", func(t *testing.T) {
		t.Parallel()
		d := testkit.Module(t, generics)
		d.Write("optbuild.toml", `[packages]
"./mid" = { optimize = false }
[functions]
"./mid.Own" = { optimize = true }`)
		c := compare(t, d)
		c.wantUnoptimized("mid.Direct", "mid.Total[go.shape.float64]")
		c.wantUntouched("lib.Last[go.shape.int]", "lib.Plain", "mid.Own", "main.own")
	})
	t.Run("inline never and auto", func(t *testing.T) {
		t.Parallel()
		d := testkit.Module(t, `
-- optbuild.toml --
[packages]
"./lib" = { inline = "never" }
[functions]
"./lib.Auto" = { inline = "auto" }
-- lib/lib.go --
package lib

import "unicode/utf16"

func Small(x int) int { return x + 1 }
func Auto(x int) int  { return x + 2 }

//go:noinline
func Outer(r rune) bool { return func() bool { return r > 0 }() && utf16.IsSurrogate(r) }
-- main.go --
package main

import "example.com/app/lib"

func main() { println(lib.Small(1), lib.Auto(1), lib.Outer(1)) }
`)
		c := compare(t, d)
		c.wantCall(true, "main.main", "lib.Small")
		c.wantCall(true, "lib.Outer", "Outer.func1")
		c.wantCall(true, "lib.Outer", "utf16.IsSurrogate")
		if c.ruled.of(t, "main.main").Calls("example.com/app/lib.Auto") {
			t.Error("the exception is not inlined")
		}
		if got, want := c.ruled.of(t, "lib.Small"), build(d, "go", "-gcflags=./lib=-l").of(t, "lib.Small"); !slices.Equal(got, want) {
			t.Errorf("got\n%v\nwant the optimized code of -l\n%v", got, want)
		}
	})
}

// costly is a run of statements on x that is over the inlining budget.
var costly = strings.Repeat("x = x*31 + x>>3; ", 12)

func TestAlways(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, strings.NewReplacer("COSTLY", costly, "BIG", strings.Repeat(costly, 60)).Replace(`
-- optbuild.toml --
[functions]
"./lib.Mix"     = { inline = "always" }
"./lib.Hidden"  = { inline = "always" }
"./lib.T.Mix"   = { inline = "always" }
"./lib.Generic" = { inline = "always" }
"./lib.Each"    = { inline = "always" }
"./lib.Try*"    = { inline = "always" }
"main.slow"     = { optimize = false }
"main.kept"     = { noinline_calls = ["./lib.Mix"] }
-- lib/lib.go --
package lib

type T struct{}

func Mix(x int) int           { COSTLY; return x }
func Hidden(x int) int        { COSTLY; return x }
func (*T) Mix(x int) int      { COSTLY; return x }
func Generic[I ~int](x I) I   { COSTLY; return x }
func Unruled(x int) int       { COSTLY; return x }
func Small(x int) int         { return x + 1 }
func Thin(x int) int          { return Mix(x) + 1 }
func TryPlain(x int) int      { COSTLY; return x }
func TryDefer(x int) int      { defer func() {}(); return x }
func TryRecursive(x int) int  { if x > 0 { return TryRecursive(x-1) + TryRecursive(x-2) }; COSTLY; return x }

func Each(yield func(int) bool) {
	for i := range 2 {
		x := i; COSTLY
		if !yield(x) {
			return
		}
	}
}
-- mid/mid.go --
package mid

import "example.com/app/lib"

func New() *lib.T            { return nil }
func Through[I ~int](x I) int { return lib.Hidden(int(x)) }
-- far/far.go --
// Package far does not import lib.
package far

import "example.com/app/mid"

//go:noinline
func Method(x int) int { return mid.New().Mix(x) }

//go:noinline
func Generic(x int) int { return mid.Through(x) }
-- main.go --
package main

import (
	"example.com/app/far"
	"example.com/app/lib"
)

//go:noinline
func fast(x int) int {
	return lib.Mix(x) + lib.Generic(x) + lib.Unruled(x) + lib.Thin(x) + lib.TryPlain(x) + lib.TryDefer(x) + lib.TryRecursive(x)
}

//go:noinline
func slow(x int) int { return lib.Mix(x) + lib.Small(x) }

//go:noinline
func kept(x int) int { return lib.Mix(x) + lib.Small(x) }

//go:noinline
func big(x int) int { BIG; return lib.Mix(x) }

//go:noinline
func nested() (sum int) {
	for a := range lib.Each {
		for b := range lib.Each {
			sum += a ^ b
		}
	}
	return sum
}

func main() { println(fast(1), slow(2), kept(3), big(4), nested(), far.Method(5), far.Generic(6)) }
`))
	c := compare(t, d)
	for _, call := range [][2]string{
		{"main.fast", "lib.Mix"}, {"main.fast", "lib.Generic"}, {"main.fast", "lib.TryPlain"},
		{"main.slow", "lib.Mix"}, {"main.big", "lib.Mix"}, {"main.nested", "lib.Each"},
		{"far.Method", "lib.(*T).Mix"}, {"far.Generic", "lib.Hidden"},
	} {
		c.wantCall(false, call[0], call[1])
	}
	c.wantCall(true, "main.slow", "lib.Small")
	for callee, want := range map[string]bool{"Unruled": true, "TryDefer": true, "TryRecursive": true, "Thin": false} {
		if c.ruled.of(t, "main.fast").Calls("example.com/app/lib."+callee) != want {
			t.Errorf("fast calls %s: %v, unlike under plain go", callee, !want)
		}
	}
	c.wantUntouched("main.kept")
	if c.ruled["example.com/app/lib.Each"] != nil {
		t.Error("a call to Each remains")
	}
	testkit.Contains(t, d.Run("go", "build", "-gcflags=-m=2", "-o", "go.bin", ".").Stderr, "function big considered 'big'")
	wantSameOutput(d)

	if !build(d, "optbuild", "-gcflags=./lib=-l").of(t, "main.fast").Calls("example.com/app/lib.Mix") {
		t.Error("the user's -l on the callee's package did not win")
	}
}

func TestImpossibleAlways(t *testing.T) {
	for _, tt := range []struct{ name, declaration, reason string }{
		{"defer", "func F(x int) { defer println(x) }", "defer statement"},
		{"recursion", "func F(x int) { if x > 0 { g(x) } }\nfunc g(x int) { F(x - 1) }", "recursive"},
		{"generic", "func F[T any](x T) { recover() }", "recover"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Module(t, `
-- optbuild.toml --
[functions]
"./lib.F" = { inline = "always" }
-- main.go --
package main
import "example.com/app/lib"
func main() { lib.F(1) }
-- lib/lib.go --
package lib
`+tt.declaration)
			d.Run("go", "build", "-o", "go.bin", ".")
			r := d.Try("optbuild", "build", "-o", "optbuild.bin", ".")
			if r.Code == 0 {
				t.Fatal("the build succeeded")
			}
			testkit.Contains(t, r.Stderr, "optbuild.toml:2", "lib.F", tt.reason)
		})
	}
}

func TestDisableIsConfined(t *testing.T) {
	t.Parallel()
	const body = `(s []int, x, y float64) ([]int, float64) {
	var grown []int
	for i := 0; i < len(s); i++ {
		grown = append(grown, s[i])
	}
	return grown, func() float64 { return x*y + x }()
}`
	src := "package main\nvar all = []func([]int, float64, float64) ([]int, float64){fma, prove, slice, none}\nfunc main() { println(all[0]) }\n"
	for _, name := range []string{"fma", "prove", "slice", "none"} {
		src += "func " + name + body + "\n"
	}
	d := testkit.Module(t, `
-- optbuild.toml --
[functions]
"main.fma"   = { disable = ["fma"] }
"main.prove" = { disable = ["prove"] }
"main.slice" = { disable = ["slice"] }
-- main.go --
`+src).With("GOOS=linux", "GOARCH=arm64")
	ruled := build(d, "optbuild")
	for symbol, want := range map[string][3]bool{
		"main.fma": {false, false, true}, "main.prove": {true, true, true}, "main.slice": {true, false, false}, "main.none": {true, false, true},
	} {
		code := ruled.of(t, symbol)
		got := [3]bool{count(code, `^FMADD`) > 0, code.Calls("runtime.panicBounds"), code.Calls("runtime.moveSlice")}
		if got != want {
			t.Errorf("%s: fused, bounds-checked, grown on the stack = %v, want %v\n%v", symbol, got, want, code)
		}
	}
}

func TestDisableDeadLocals(t *testing.T) {
	t.Parallel()
	// Only once the closure is inlined and dropped does x stop being captured.
	const body = `(x int) int {
	f := func() int { x++; return x }
	for f() < 10 {
	}
	return x
}`
	d := testkit.Module(t, `
-- optbuild.toml --
[functions]
"main.off" = { disable = ["deadlocals"] }
-- main.go --
package main
var all = []func(int) int{off, on}
func main() { println(all[0](1)) }
func off`+body+"\nfunc on"+body)
	c := compare(t, d)
	c.wantUntouched("main.on")
	got, want := c.ruled.of(t, "main.off"), build(d, "go", "-gcflags=-d=nodeadlocals=1").of(t, "main.off")
	if !slices.Equal(got, want) || slices.Equal(got, c.plain.of(t, "main.off")) {
		t.Errorf("got\n%v\nwant, unlike plain go,\n%v", got, want)
	}
}

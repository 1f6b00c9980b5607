package functions

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/internal/testkit"
)

func TestPackageRuleSparesGenericMethodsThatItNeverNames(t *testing.T) {
	for name, tt := range map[string]struct{ slow, symbols string }{
		"through a value": {`import "example.com/app/mid"; func F() int { return mid.Shared.Len() }`, `lib\..*Len$`},
		"in a field":      {`import "example.com/app/mid"; func F() int { return new(mid.Holder).N }`, `lib\..*Len$`},
		"sync.Map":        {`import "sync"; var m sync.Map; func F() int { m.Store(1, 2); return 0 }`, `HashTrieMap.*Swap$`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := testkit.Module(t, `
-- optbuild.toml --
[packages]
"./slow" = { optimize = false }
-- lib/lib.go --
package lib

type Box[T any] struct{ items []T }

//go:noinline
func (b *Box[T]) Len() int { n := len(b.items); return n * 2 }
-- mid/mid.go --
package mid

import "example.com/app/lib"

var Shared lib.Box[int]

type Holder struct {
	N   int
	box *lib.Box[int]
}
-- main.go --
package main

import (
	"sync"

	"example.com/app/mid"
	"example.com/app/slow"
)

func main() { new(sync.Map).Store(1, 2); println(slow.F(), mid.Shared.Len()) }
-- slow/slow.go --
package slow
`+tt.slow)
			ruled := build(d, "optbuild")
			build(d, "go")
			want := d.Disassemble("go.bin", tt.symbols)
			if got := d.Disassemble("optbuild.bin", tt.symbols); !maps.EqualFunc(got, want, slices.Equal) {
				t.Errorf("got\n%v\nwant the code of plain go\n%v", got, want)
			}
			if !slices.Equal(ruled.of(t, "slow.F"), build(d, "go", "-gcflags=./slow=-N -l").of(t, "slow.F")) {
				t.Error("slow.F is optimized")
			}
			if maps.EqualFunc(d.Disassemble("go.bin", tt.symbols), want, slices.Equal) {
				t.Error("the stock flags do not spill here")
			}
		})
	}
}

func TestFusionStaysOffUnderTheUsersFlags(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- optbuild.toml --
[functions]
"./lib.*Off" = { disable = ["fma"] }
-- lib/lib.go --
package lib

func Off(x, y float64) float64       { return x*y + x }
func GenericOff[F ~float64](x, y F) F { return x*y + x }
func On(x, y float64) float64        { return x*y + x }
-- main.go --
package main

import "example.com/app/lib"

func main() { println(lib.Off(1, 2), lib.GenericOff(1.0, 2), lib.On(1, 2)) }
`).With("GOOS=linux", "GOARCH=arm64")
	ruled := build(d, "optbuild", "-gcflags=./...=-N -l")
	for symbol, want := range map[string]int{"lib.Off": 0, "lib.GenericOff[go.shape.float64]": 0, "lib.On": 1} {
		if got := count(ruled.of(t, symbol), `^FMADD`); got != want {
			t.Errorf("%s has %d fused instructions, want %d", symbol, got, want)
		}
	}
}

func TestAlwaysPassesThroughAPackageUnderTheUsersFlags(t *testing.T) {
	t.Parallel()
	d := testkit.Module(t, `
-- optbuild.toml --
[functions]
"./lib.T.Mix" = { inline = "always" }
-- lib/lib.go --
package lib

type T struct{}

func (*T) Mix(x int) int { `+costly+`return x }
-- mid/mid.go --
package mid

import "example.com/app/lib"

func New() *lib.T { return nil }
-- main.go --
package main

import "example.com/app/mid"

var x int

func main() { println(mid.New().Mix(x)) }
`)
	compare(t, d, "-gcflags=./mid=-N -l").wantCall(false, "main.main", "lib.(*T).Mix")
}

func TestNosplitOverflowNamesTheRule(t *testing.T) {
	testkit.SameOnEveryRelease(t)
	needLinuxAMD64(t)
	t.Parallel()
	d := testkit.Module(t, `
-- main.go --
package main

func roomy(x int) int { var a [200]int; a[x&7] = x; `+costly+`return a[x&7] }

//go:nosplit
func tight(x int) int { var unread [200]int; unread[1] = x; return roomy(x) }

var f = tight

func main() { println(f(1)) }
-- main_test.go --
package main

import "testing"

func TestRun(*testing.T) { main() }
`)
	d.Run("go", "build", "-o", "go.bin", ".")
	for _, policy := range []string{
		`functions."main.tight" = { optimize = false }`,
		`functions."main.room*" = { inline = "always" }`,
		`packages."." = { optimize = false }`,
		`packages."." = { gcflags = ["-N"] }`,
	} {
		d.Write("optbuild.toml", policy)
		for _, verb := range []string{"build", "test -c"} {
			r := d.Expect(1, "optbuild", append(strings.Fields(verb), "-o", "optbuild.bin", ".")...)
			testkit.Contains(t, r.Stderr, "nosplit stack over", "optbuild.toml:1: ")
		}
	}
}

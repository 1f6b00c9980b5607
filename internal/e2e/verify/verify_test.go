package verify_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/buildflags"
	"github.com/optbuild/optbuild/internal/testkit"
	"github.com/optbuild/optbuild/internal/verify"
)

// The program imports nothing of the standard library, so another platform
// costs only its runtime.
const program = `
-- main.go --
package main

import (
	"example.com/app/lib.v2"
	"example.com/app/slow"
)

var n = 3

//optbuild:noinline
func directed(x int) int { return x + n }

func main() {
	var c lib.Counter
	c.Add(n)
	println(lib.Plain(n), lib.Never(n), lib.Sum([]int{n}), lib.Sum([]float64{1}), lib.Costly(n), lib.Reader(&n), directed(n))
	println(slow.Triple(n), slow.Fast(n), c.Total, slow.Table)
	slow.Table.Swap(0, n)
}
-- lib.v2/lib.go --
package lib

type Counter struct{ Total int }

func (c *Counter) Add(n int) { func() { c.Total += load(&n) }() }

func Plain(n int) int { return n*n + load(&Seed) }

func Never(n int) int { return n * 7 }

func Sum[T int | float64](list []T) (total T) {
	for _, x := range list {
		total += x
	}
	return total
}

func Costly(n int) int {
	println(n); println(n + 1)
	return opaque(n) + opaque(n+1) + opaque(n+2)
}

//go:noinline
func opaque(n int) int { return n }

var Seed int

func load(p *int) int { return *p * 5 }

func Reader(p *int) int { return load(p) + 1 }

func Probe() {}

func Unreachable(n int) int { return n }
-- slow/slow.go --
package slow

func Triple(n int) int { return double(n) + n }

func double(n int) int { return n * 2 }

//go:noinline
func Fast(n int) int { return n * n }

func unreachable() {}

type list []int

func (l list) Swap(i, j int) { l[i], l[j] = l[j], l[i] }

// Only its branches show how a package's initializer was compiled.
var Table = make(list, Triple(2))
-- other/other.go --
package other

func F() {}
-- optbuild.toml --
[packages]
"./slow" = { optimize = false }

[functions]
"./slow.Fast"             = { optimize = true }
"./lib.v2.(*Counter).Add" = { optimize = false }
"./lib.v2.Plain"          = { optimize = false, reason = "under investigation" }
"./lib.v2.Sum"            = { optimize = false }
"./lib.v2.Never"          = { inline = "never" }
"./lib.v2.Costly"         = { inline = "always" }
"./lib.v2.Reader"         = { noinline_calls = ["./lib.v2.load"] }
"./lib.v2.Probe"          = { keep = true }
"./other.F"               = { inline = "never" }
`

func run(d *testkit.Dir, code int, args ...string) verify.Result {
	d.T.Helper()
	var r verify.Result
	out := d.Expect(code, "optbuild", append([]string{"verify", "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(out.Stdout), &r); err != nil {
		d.T.Fatalf("%v\n%v", err, out)
	}
	return r
}

// expectVerdicts checks each rule against its entry by target, or else against rest.
func expectVerdicts(t *testing.T, r verify.Result, count int, rest verify.Verdict, byTarget map[string]verify.Verdict) {
	t.Helper()
	if len(r.Rules) != count {
		t.Errorf("got %d rules, want %d: %+v", len(r.Rules), count, r.Rules)
	}
	for _, rule := range r.Rules {
		want, ok := byTarget[rule.Target]
		if !ok {
			want = rest
		}
		if rule.Verdict != want {
			t.Errorf("want %s: %+v", want, rule)
		}
	}
}

func TestEverySettingOnEveryFormat(t *testing.T) {
	for _, tt := range []struct {
		name    string
		env     []string
		ldflags string
	}{
		{"host", nil, ""},
		{"stripped", nil, "-s -w"},
		{"mach-o", []string{"GOOS=darwin", "GOARCH=arm64"}, ""},
		{"stripped pe", []string{"GOOS=windows", "GOARCH=amd64"}, "-s -w"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			// Verify runs without the build's environment, and must take it from the binary.
			d := testkit.Module(t, program)
			d.With(tt.env...).Run("optbuild", "build", "-ldflags="+tt.ldflags, "-o", "ours.bin", ".")
			r := run(d, 0, "--strict", "ours.bin")
			expectVerdicts(t, r, 11, verify.Holds, map[string]verify.Verdict{"./other.F": verify.Unused})
			if r.Policy.Verdict != verify.Holds || r.Policy.Recorded == "" || r.DWARF != (tt.ldflags == "") {
				t.Errorf("got %+v, DWARF %t", r.Policy, r.DWARF)
			}

			// The right digest on go's own code must not convince it of a single rule.
			d.With(tt.env...).Run("go", "build", "-ldflags="+tt.ldflags, "-gcflags="+buildflags.DigestPrefix+r.Policy.Recorded, "-o", "plain.bin", ".")
			r = run(d, 3, "plain.bin")
			expectVerdicts(t, r, 11, verify.Violated, map[string]verify.Verdict{"./other.F": verify.Unused, "./slow.Fast": verify.Holds})
		})
	}
}

func TestDigest(t *testing.T) {
	d := testkit.Module(t, program)
	const policy = "[functions]\n\"./lib.v2.Never\" = { inline = \"never\" }\n"
	d.Write("optbuild.toml", policy+"[profile.more.functions]\n\"./lib.v2.Plain\" = { inline = \"never\" }\n")
	d.Run("go", "build", "-o", "plain.bin", ".")
	d.Run("optbuild", "build", "-o", "ours.bin", ".")
	d.Run("optbuild", "build", "--profile", "more", "-o", "more.bin", ".")

	testkit.Contains(t, d.Expect(3, "optbuild", "verify", "plain.bin").Stdout,
		"violated        policy: it records no policy",
		`violated        optbuild.toml:2: ./lib.v2.Never { inline = "never" }`,
		"example.com/app/lib%2ev2.Never: it is inlined into main.main",
		"Rules: 0 hold, 2 violated")
	testkit.Contains(t, d.Run("optbuild", "verify", "ours.bin").Stdout, "holds           policy", "Rules: 2 hold, 0 violated")
	d.Run("optbuild", "verify", "--profile", "more", "more.bin")

	// Every rule of today holds in the binary of an older, larger policy.
	d.Write("optbuild.toml", policy)
	r := run(d, 3, "more.bin")
	expectVerdicts(t, r, 2, verify.Holds, nil)
	testkit.Contains(t, r.Policy.Message, "other rules")

	d.Write("optbuild.toml", "# Respelt.\n[functions]\n\"example.com/app/lib.v2.Never\" = { inline = \"never\", reason = \"new\" }\n")
	d.In("slow").Run("optbuild", "verify", "../ours.bin")
}

func TestNothingHoldsWithoutEvidence(t *testing.T) {
	d := testkit.Module(t, program)
	d.Write("optbuild.toml", `[functions]
"./lib.v2.Unreachable" = { inline = "never" }
"./lib.v2.Never"       = { disable = ["memcombine"] }
"./lib.v2.Probe"       = { optimize = false, keep = true }
`)
	d.Run("optbuild", "build", "-o", "app.bin", ".")
	expectVerdicts(t, run(d, 0, "app.bin"), 4, verify.Unknown, map[string]verify.Verdict{"main.directed": verify.Holds})
	testkit.Contains(t, d.Expect(3, "optbuild", "verify", "--strict", "app.bin").Stdout,
		"cannot be told", "Unreachable: it is not in the binary", "does not record which passes ran", "no argument, variable or branch")
}

func TestPackageFlags(t *testing.T) {
	d := testkit.Module(t, program)
	d.Write("optbuild.toml", "[packages]\n\"./slow\" = { inline = \"never\" }\n\"main\" = { gcflags = [\"-B\"] }\n")
	d.Run("optbuild", "build", "-o", "ours.bin", ".")
	expectVerdicts(t, run(d, 0, "--strict", "ours.bin"), 3, verify.Holds, nil)
	d.Run("go", "build", "-o", "plain.bin", ".")
	expectVerdicts(t, run(d, 3, "plain.bin"), 3, verify.Violated, nil)
}

const tagged = `
-- cmd/app/main.go --
package main

var n int

func main() { println(helper(n)) }
-- cmd/app/helper.go --
//go:build special

package main

func helper(n int) int { return n * 3 }
-- cmd/app/main_test.go --
package main

import "testing"

func TestHelper(*testing.T) { println(helper(n)) }
-- optbuild.toml --
[functions]
"main.helper" = { inline = "never", when = "special" }
`

func TestTheBinaryNamesItsBuild(t *testing.T) {
	d := testkit.Module(t, tagged)
	for name, args := range map[string]string{
		"package":        "build -tags special -o app.bin ./cmd/app",
		"file arguments": "build -tags special -o app.bin cmd/app/main.go cmd/app/helper.go",
		"test":           "test -c -tags special -o app.bin ./cmd/app",
	} {
		t.Run(name, func(t *testing.T) {
			d := &testkit.Dir{T: t, Path: d.Path}
			d.Run("optbuild", strings.Fields(args)...)
			expectVerdicts(t, run(d.With("GOFLAGS=-tags=other", "GOOS=plan9"), 0, "--strict", "app.bin"), 1, verify.Holds, nil)
			d.Run("go", strings.Fields(args)...)
			expectVerdicts(t, run(d, 3, "app.bin"), 1, verify.Violated, nil)
		})
	}
}

func TestErrorsAreOneLine(t *testing.T) {
	d := testkit.Module(t, program)
	d.Run("go", "build", "-o", "app.bin", ".")
	d.Write("cut.bin", d.Read("app.bin")[:5000])
	stranger := testkit.Module(t, "-- go.mod --\nmodule example.com/stranger\n")
	for _, tt := range []struct {
		dir        *testkit.Dir
		code       int
		args, want string
	}{
		{d, 1, "main.go", "main.go: not a Go binary"},
		{d, 1, "cut.bin", "cut.bin: damaged"},
		{d, 1, "missing.bin", "missing.bin"},
		{d, 1, os.DevNull, "not a Go binary"},
		{stranger, 1, d.Join("app.bin"), "example.com/app"},
		{d, 2, "", "binary"},
		{d, 2, "--format xml app.bin", "xml"},
	} {
		r := tt.dir.Expect(tt.code, "optbuild", append([]string{"verify"}, strings.Fields(tt.args)...)...)
		if r.Stdout != "" || strings.Count(r.Stderr, "\n") != 1 || !strings.Contains(r.Stderr, tt.want) {
			t.Errorf("verify %s: want one line with %q, got %v", tt.args, tt.want, r)
		}
	}
}

func TestProgramBuiltBesideAGovernedOne(t *testing.T) {
	d := testkit.Module(t, tagged+"-- cmd/free/main.go --\npackage main\n\nfunc main() {}\n")
	d.Write("optbuild.toml", "[functions]\n\"./cmd/app.helper\" = { inline = \"never\" }\n")
	d.Run("optbuild", "build", "-tags", "special", "-o", "bin/", "./cmd/...")
	programs, err := filepath.Glob(d.Join("bin/free*"))
	if err != nil || len(programs) != 1 {
		t.Fatal(programs, err)
	}
	r := run(d, 0, "--strict", programs[0])
	expectVerdicts(t, r, 1, verify.Unused, nil)
	if r.Policy.Recorded == "" {
		t.Error("the program was to have the digest of its neighbour's rules")
	}
}

func TestAnotherReleaseIsRefused(t *testing.T) {
	d := testkit.Module(t, program)
	d.Run("go", "build", "-o", "app.bin", ".")
	release := strings.TrimSpace(d.Run("go", "env", "GOVERSION").Stdout)
	future := "go1.99" + release[len("go1.99"):]
	d.Write("future.bin", strings.ReplaceAll(d.Read("app.bin"), release, future))
	testkit.Contains(t, d.Expect(1, "optbuild", "verify", "future.bin").Stderr, "set GOTOOLCHAIN="+future)
}

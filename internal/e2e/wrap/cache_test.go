package wrap_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/internal/testkit"
)

func TestGosCacheIsSharedAndNeverPoisoned(t *testing.T) {
	t.Parallel()
	d := newApp(t, "")
	for _, step := range []struct {
		tool, policy, compiles string
		gross, net             bool
	}{
		{"go", "", "app app/codec app/money app/parse", false, false},
		{"optbuild", grossRule, "app app/money", true, false},
		{"optbuild", "# moved\n" + grossRule, "", true, false},
		{"optbuild", strings.ReplaceAll(grossRule, "Gross", "Net"), "app app/money", false, true},
		{"optbuild", "", "", false, false},
		{"optbuild", grossRule, "", true, false},
		{"go", grossRule, "", false, false},
	} {
		d.Write("optbuild.toml", step.policy)
		if got := strings.Join(compiled(d, step.tool), " "); got != step.compiles {
			t.Errorf("%+v: compiled %q", step, got)
		}
		if mainCalls(d, "app", gross) != step.gross || mainCalls(d, "app", net) != step.net {
			t.Errorf("%+v: wrong calls in\n%v", step, d.Code("app", "main.main"))
		}
	}
}

// spyOnGo returns the folder with a go on PATH that looks like an installation's, and logs its verbs.
func spyOnGo(d *testkit.Dir) (spied *testkit.Dir, verbs func() []string) {
	real, err := exec.LookPath("go")
	if err != nil {
		d.T.Fatal(err)
	}
	root := testkit.Module(d.T, "-- pkg/tool/x --\n-- log --\n")
	script(root, "bin/go", `echo "$1" >> `+root.Join("log")+`; exec `+real+` "$@"`)
	return d.With("PATH=" + root.Join("bin") + ":" + os.Getenv("PATH")), func() []string {
		defer root.Write("log", "")
		return strings.Fields(root.Read("log"))
	}
}

func TestTheUsualBuildStartsGoOnce(t *testing.T) {
	t.Parallel()
	d, verbs := spyOnGo(newApp(t, grossRule+`"./tools.F" = { keep = true }`+"\n"+`"net/http.Get" = { keep = true }`))
	d.Write("tools/tools.go", "package tools\n\nfunc F() {}\n")
	settle()
	if d.Run("optbuild", "build"); !slices.Contains(verbs(), "list") {
		t.Fatal("the spy saw no go list in the first build")
	}
	for name, change := range map[string]func(){
		"nothing":        func() {},
		"a new function": func() { d.Write("money/money.go", d.Read("money/money.go")+"\nfunc more() {}\n") },
		"a new rule":     func() { d.Write("optbuild.toml", d.Read("optbuild.toml")+"\n"+codecRule) },
	} {
		change()
		d.Run("optbuild", "build")
		if got := verbs(); !slices.Equal(got, []string{"build"}) {
			t.Errorf("after %s, go ran as %q", name, got)
		}
	}
}

// In each case a build has left its plan in the cache, and the change makes that plan wrong.
func TestNoStalePlanIsServed(t *testing.T) {
	t.Parallel()
	const (
		extra      = "example.com/app/extra.F"
		extraGo    = "package extra\n\nfunc F(n int) int { return n + 9 }\n"
		callsExtra = "package main\nimport \"example.com/app/extra\"\nvar n = 1\nfunc main() { println(extra.F(n)) }\n"
		marked     = "package money\n//optbuild:noinline\nfunc Gross(n int) int { return n * 120 }\nfunc Net(n int) int { return n * 80 }\n"
		taggedRule = `functions."money.Gross" = { inline = "never", when = "special" }`
	)
	for _, tt := range []struct {
		name, policy string
		before       func(d *testkit.Dir)
		change       func(d *testkit.Dir) (args []string)
		callee       string
	}{
		{name: "new policy", callee: gross, change: func(d *testkit.Dir) []string {
			d.Write("optbuild.toml", grossRule)
			return nil
		}},
		{name: "new directive", callee: gross, change: func(d *testkit.Dir) []string {
			d.Write("money/money.go", marked)
			return nil
		}},
		{name: "edit of the same size and time", callee: net,
			before: func(d *testkit.Dir) { d.Write("money/money.go", marked) },
			change: func(d *testkit.Dir) []string {
				info, _ := os.Stat(d.Join("money/money.go"))
				d.Write("money/money.go", "package money\nfunc Gross(n int) int { return n * 120 }\n//optbuild:noinline\nfunc Net(n int) int { return n * 80 }\n")
				if err := os.Chtimes(d.Join("money/money.go"), info.ModTime(), info.ModTime()); err != nil {
					d.T.Fatal(err)
				}
				return nil
			}},
		{name: "new file under a wildcard", policy: `functions."./money.G*" = { inline = "never" }`, callee: "example.com/app/money.Gift",
			change: func(d *testkit.Dir) []string {
				d.Write("money/gift.go", "package money\nfunc Gift(n int) int { return n + 1 }\n")
				d.Write("main.go", strings.Replace(d.Read("main.go"), "money.Net", "money.Gift", 1))
				return nil
			}},
		{name: "new import", policy: `functions."./extra.F" = { inline = "never" }`, callee: extra,
			before: func(d *testkit.Dir) { d.Write("extra/extra.go", extraGo) },
			change: func(d *testkit.Dir) []string {
				d.Write("main.go", callsExtra)
				return nil
			}},
		{name: "constraint", callee: gross,
			before: func(d *testkit.Dir) { d.Write("money/other.go", "//go:build ignore\n\n"+marked) },
			change: func(d *testkit.Dir) []string {
				d.Write("money/other.go", marked)
				d.Write("money/money.go", "package money\n")
				return nil
			}},
		{name: "tags", policy: taggedRule, callee: gross, change: func(*testkit.Dir) []string { return []string{"-tags", "special"} }},
		{name: "GOFLAGS", policy: taggedRule, callee: gross, change: func(d *testkit.Dir) []string {
			d.Env = append(d.Env, "GOFLAGS=-tags=special -buildvcs=false")
			return nil
		}},
		{name: "go env -w", policy: taggedRule, callee: gross,
			before: func(d *testkit.Dir) { d.Env = append(d.Env, "GOFLAGS=", "GOENV="+d.Join("config/env")) },
			change: func(d *testkit.Dir) []string {
				d.Run("go", "env", "-w", "GOFLAGS=-tags=special")
				return nil
			}},
		{name: "go.mod", policy: `functions."example.com/app/extra.F" = { inline = "never" }`, callee: extra,
			before: func(d *testkit.Dir) {
				for _, dir := range []string{"one", "two"} {
					d.Write(dir+"/go.mod", "module example.com/app/extra\ngo 1.26\n")
					d.Write(dir+"/extra.go", extraGo)
				}
				d.Write("main.go", callsExtra)
				d.Run("go", "mod", "edit", "-require=example.com/app/extra@v0.0.0", "-replace=example.com/app/extra=./one")
			},
			change: func(d *testkit.Dir) []string {
				d.Run("go", "mod", "edit", "-replace=example.com/app/extra=./two")
				return nil
			}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			t.Parallel()
			d := newApp(t, tt.policy)
			if tt.before != nil {
				tt.before(d)
			}
			settle()
			d.Run("optbuild", "build", "-o", os.DevNull)
			if args := tt.change(d); !mainCalls(d, build(d, "optbuild", args...), tt.callee) {
				t.Errorf("main does not call %s", tt.callee)
			}
		})
	}
}

func TestALinkThatLeadsElsewhereIsSeen(t *testing.T) {
	t.Parallel()
	outer := testkit.Module(t, "")
	for _, release := range []*testkit.Dir{newApp(t, grossRule), newApp(t, grossRule)} {
		outer.Run("ln", "-sfn", release.Path, "current")
		settle()
		wantCall(outer.In("current"), gross)
	}
}

func TestANewPackageUnderAWildcardIsSeen(t *testing.T) {
	t.Parallel()
	d := newApp(t, "")
	d.Write("cmd/README", "")
	settle()
	d.Run("optbuild", "build", "-o", "bin/", "./...")
	d.Write("cmd/new/main.go", "package main\n//optbuild:noinline\nfunc f() {}\nfunc main() { f() }\n")
	if d.Run("optbuild", "build", "-o", "bin/", "./..."); !mainCalls(d, "bin/new", "main.f") {
		t.Error("the new package's directive was not obeyed")
	}
}

func TestADeletedFileMakesItsRuleStale(t *testing.T) {
	t.Parallel()
	d := newApp(t, `functions."./money.old" = { keep = true }`+"\n"+`packages."./tools" = { optimize = false }`)
	d.Write("money/old.go", "package money\nfunc old() {}\n")
	d.Write("tools/tools.go", "package tools\n")
	settle()
	d.Run("optbuild", "build")
	os.Remove(d.Join("tools/tools.go"))
	testkit.Contains(t, d.Expect(2, "optbuild", "build").Stderr, "./tools does not exist")
	os.Remove(d.Join("money/old.go"))
	testkit.Contains(t, d.Expect(2, "optbuild", "build").Stderr, "has no function old")
}

func TestAnotherToolchainOrOptbuildPlansAgain(t *testing.T) {
	t.Parallel()
	d, verbs := spyOnGo(newApp(t, grossRule))
	optbuild := filepath.Join(t.TempDir(), "optbuild")
	install := func() { d.Run("cp", "--remove-destination", testkit.Binary(t), optbuild) }
	install()
	for name, upgrade := range map[string]func(){
		"optbuild": install,
		"go":       func() { d.Run("sh", "-c", `echo >> "$(command -v go)"`) },
	} {
		settle()
		d.Run(optbuild, "build")
		verbs()
		upgrade()
		if d.Run(optbuild, "build"); !slices.Contains(verbs(), "list") || !mainCalls(d, "app", gross) {
			t.Errorf("after an upgrade of %s, the old plan was used or the rule does not hold", name)
		}
	}
}

// A version manager's go can start another toolchain with no file of its own changed.
func TestAVersionManagerIsAskedEachTime(t *testing.T) {
	t.Parallel()
	d := newApp(t, `functions."unicode/utf8.RuneLen" = { inline = "never" }`)
	d.Write("main.go", "package main\nimport \"unicode/utf8\"\nvar r = 'é'\nfunc main() { println(utf8.RuneLen(r)) }\n")
	goroot := strings.TrimSpace(d.Run("go", "env", "GOROOT").Stdout)
	manager := testkit.Module(t, "")
	script(manager, "shims/go", `GOROOT=$(cat `+manager.Join("version")+`) exec `+goroot+`/bin/go "$@"`)
	other := filepath.Join(testkit.Scratch(), "other-"+filepath.Base(goroot))
	d.Run("ln", "-sfn", goroot, other)
	for _, root := range []string{goroot, other} {
		manager.Write("version", root)
		settle()
		wantCall(d.With("PATH="+manager.Join("shims")+":"+os.Getenv("PATH")), "unicode/utf8.RuneLen")
	}
}

func TestTheShimGivesEachToolsOwnVersion(t *testing.T) {
	t.Parallel()
	d, manifest := testkit.Module(t, ""), filepath.Join(t.TempDir(), "manifest")
	shim := func(d *testkit.Dir, tool string) string {
		return d.Run("optbuild", "__toolexec", manifest, "", "0", tool, "-V=full").Stdout
	}
	compile := filepath.Join(strings.TrimSpace(d.Run("go", "env", "GOTOOLDIR").Stdout), "compile")
	for _, d := range []*testkit.Dir{d, d, d.With("GOEXPERIMENT=fieldtrack")} {
		if got, want := shim(d, compile), d.Run(compile, "-V=full").Stdout; got != want {
			t.Errorf("%q: got %q, want %q", d.Env, got, want)
		}
	}
	for path := range snapshot(t, filepath.Dir(manifest)) {
		d.Write(path, strings.Replace(d.Read(path), "version go", "version no", 1))
	}
	if got := shim(d, compile); !strings.Contains(got, "version go") {
		t.Errorf("a damaged answer was given: %q", got)
	}
	for _, version := range []string{"one", "upgraded"} {
		if got := shim(d, script(d, "link", "echo warning >&2; echo "+version)); got != version+"\n" {
			t.Errorf("got %q, want %s", got, version)
		}
	}
}

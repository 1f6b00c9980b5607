// Package install_test installs optbuild in each documented way, and does the main job with the checkout gone.
package install_test

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/internal/testkit"
)

const module = "github.com/optbuild/optbuild"

// These are the release's settings, so that the three ways share their compiled packages.
var asReleased = []string{"CGO_ENABLED=0", "GOFLAGS=-trimpath -buildvcs=false -modcacherw"}

// doTheMainJob builds the example with a cache of its own, so that the hooks come from this very binary.
func doTheMainJob(app *testkit.Dir, checkout *testkit.Dir, optbuild ...string) {
	t := app.T
	t.Helper()
	if err := os.RemoveAll(checkout.Path); err != nil {
		t.Fatal(err)
	}
	app = app.With("OPTBUILD_CACHE=" + t.TempDir())
	app.Write("salt.go", "package main\n\nconst salt = `"+app.Path+"`\n")
	r := app.Run(optbuild[0], append(optbuild[1:], "build", "--optnone", "main.main", "--report", "-o", "ours")...)
	testkit.Contains(t, r.Stderr, "building the hooked compiler", "money.Gross")
	app.Run("go", "build", "-o", "plain")
	app.Run("go", "build", "-gcflags=./...=-N -l", "-o", "slow")
	for _, symbol := range []string{"main.main", "example.com/invoice/parse.Line"} {
		if code := app.Code("ours", symbol); !slices.Equal(code, app.Code("slow", symbol)) {
			t.Errorf("%s is optimized:\n%v", symbol, code)
		}
	}
	if app.Code("plain", "main.main").Calls("example.com/invoice/money.Gross") {
		t.Error("plain go does not inline Gross, so the test shows nothing")
	}
}

func TestGoInstall(t *testing.T) {
	checkout, bin := testkit.Checkout(t), t.TempDir()
	checkout.With(asReleased...).With("GOBIN="+bin).Run("go", "install", "./cmd/optbuild")
	doTheMainJob(testkit.Copy(t, "examples/invoice"), checkout, filepath.Join(bin, "optbuild"))
}

func TestReleaseArchive(t *testing.T) {
	checkout, app := testkit.Checkout(t), testkit.Copy(t, "examples/invoice")
	checkout.With(asReleased...).Run("go", "run", "./internal/release", "-o", app.Join(".dist"), "-platforms", runtime.GOOS+"/"+runtime.GOARCH, "v9.9.9")
	name := "optbuild_v9.9.9_" + runtime.GOOS + "_" + runtime.GOARCH
	app.In(".dist").Run("tar", "xzf", name+".tar.gz")
	unpacked := app.In(".dist/" + name)
	testkit.Contains(t, app.Read(".dist/SHA256SUMS"), name)
	testkit.Contains(t, unpacked.Read("LICENSE")+unpacked.Read("licenses/github.com/spf13/cobra/LICENSE.txt"), "MIT License", "Apache License")
	testkit.Contains(t, unpacked.Run(unpacked.Join("optbuild"), "--version").Stdout, "optbuild version v9.9.9")
	doTheMainJob(app, checkout, unpacked.Join("optbuild"))
}

func TestGoTool(t *testing.T) {
	checkout, app := testkit.Checkout(t), testkit.Copy(t, "examples/invoice")
	// The dependencies come from the module cache, which can serve as a proxy.
	checkout.Run("go", "mod", "download")
	downloads := filepath.Join(strings.TrimSpace(app.Run("go", "env", "GOMODCACHE").Stdout), "cache", "download")
	app = app.With(asReleased...).With("GOPROXY="+testkit.Proxy(checkout, module)+",file://"+downloads, "GOMODCACHE="+t.TempDir(), "GONOSUMDB=*")
	app.Run("go", "get", "-tool", module+"/cmd/optbuild@v1.0.0")
	testkit.Contains(t, app.Run("go", "tool", "optbuild", "--version").Stdout, "optbuild version v1.0.0")
	doTheMainJob(app, checkout, "go", "tool", "optbuild")
}

func TestCompletion(t *testing.T) {
	d := testkit.Copy(t, "examples/invoice")
	d.Write("optbuild.toml", "[profile.debug]\n[profile.trace]\n")
	for line, want := range map[string]string{
		"build --profile ":              "debug trace",
		"test -race --optnone ":         "main. money. parse.",
		"build --noinline=money.":       "money.Gross money.Net",
		"debug --break ./pa":            "./parse.",
		"explain -C money ../parse.isD": "../parse.isDigit",
		"run --optnone fmt.Sprintl":     "fmt.Sprintln",
		"report --format ":              "text json sarif html",
		"--profile ":                    "debug trace",
		"bisect --prof":                 "--profile",
	} {
		var got []string
		for completion := range strings.Lines(d.Run("optbuild", append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...).Stdout) {
			if !strings.HasPrefix(completion, ":") {
				got = append(got, strings.TrimSpace(completion))
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%q completes to %q, want %s", line, got, want)
		}
	}
	d.Write("completion.bash", d.Run("optbuild", "completion", "bash").Stdout)
	testkit.Contains(t, d.Run("bash", "-c", "source completion.bash; complete -p optbuild").Stdout, "__start_optbuild")
}

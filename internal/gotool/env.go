package gotool

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/optbuild/optbuild/internal/goargs"
)

// An Env is go's configuration for one build.
type Env struct {
	GOROOT, GOTOOLDIR, GOVERSION string
	GOOS, GOARCH                 string
	GOFLAGS, GOENV, CC           string
	GOMOD, GOWORK, GOMODCACHE    string
	// Tags holds every build tag that is true.
	Tags []string
}

// Compiler returns the path of the toolchain's compiler.
func (e *Env) Compiler() string { return filepath.Join(e.GOTOOLDIR, Executable("compile")) }

// Executable returns the file name of a program on this system.
func Executable(name string) string {
	if runtime.GOOS == "windows" {
		return name + ".exe"
	}
	return name
}

const tagsTemplate = `{{with context}}{{.GOOS}} {{.GOARCH}} {{.Compiler}} {{if .CgoEnabled}}cgo{{end}} ` +
	`{{join .BuildTags " "}} {{join .ToolTags " "}} {{join .ReleaseTags " "}}{{end}}`

// ReadEnv asks go for its configuration under the given build flags.
func (t Tool) ReadEnv(ctx context.Context, flags []string) (*Env, error) {
	env := &Env{}
	out, err := t.variables(ctx, "GOROOT", "GOTOOLDIR", "GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOENV", "GOMOD", "GOWORK", "GOMODCACHE", "CC")
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(out, env); err != nil {
		return nil, err
	}
	tags, err := t.ForListing(env).Output(ctx, slices.Concat([]string{"list", "-e", "-f", tagsTemplate}, flags, []string{"unsafe"})...)
	env.Tags = append(strings.Fields(string(tags)), impliedTags(env.GOOS)...)
	return env, err
}

// variables returns some of go's settings as JSON, whatever flags of go env GOFLAGS holds.
func (t Tool) variables(ctx context.Context, names ...string) ([]byte, error) {
	return t.Output(ctx, append([]string{"env", "-json", "-u=false", "-w=false", "-changed=false"}, names...)...)
}

// ForListing returns the tool with only the build flags of GOFLAGS. Others,
// such as -json or -m, mean something else to go list.
func (t Tool) ForListing(env *Env) Tool {
	// An empty variable would yield to "go env -w". The words were split by the same rules, so they join.
	goflags, _ := goargs.Join(append([]string{"-x=false"}, goargs.ParseGOFLAGS(env.GOFLAGS).Compiling().Args()...))
	t.Env = append(slices.Clip(t.Env), "GOFLAGS="+goflags)
	return t
}

// impliedTags returns the tags that go counts as true on a system without listing them.
func impliedTags(goos string) []string {
	switch goos {
	case "android":
		return []string{"unix", "linux"}
	case "ios":
		return []string{"unix", "darwin"}
	case "illumos":
		return []string{"unix", "solaris"}
	case "aix", "darwin", "dragonfly", "freebsd", "hurd", "linux", "netbsd", "openbsd", "solaris":
		return []string{"unix"}
	}
	return nil
}

// Identity returns what tells this go from another, beside its own file and
// its configuration. A version manager's stand-in may start any toolchain, and
// has to be asked.
func (t Tool) Identity(ctx context.Context) string {
	if path, err := filepath.EvalSymlinks(t.Path); err == nil {
		if _, err := os.Stat(filepath.Join(path, "..", "..", "pkg", "tool")); err == nil {
			return path
		}
	}
	out, _ := t.variables(ctx, "GOROOT", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH") // ReadEnv reports a failure
	return t.Path + string(out)
}

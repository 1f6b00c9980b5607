package gotool

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// An Env is go's configuration for one build.
type Env struct {
	GOROOT, GOTOOLDIR, GOVERSION string
	GOOS, GOARCH                 string
	GOFLAGS, GOENV               string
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
	var group errgroup.Group
	var tags []byte
	group.Go(func() (err error) {
		tags, err = t.Output(ctx, slices.Concat([]string{"list", "-e", "-json=false", "-f", tagsTemplate}, flags, []string{"unsafe"})...)
		return err
	})
	env := &Env{}
	group.Go(func() error {
		out, err := t.Output(ctx, "env", "-json",
			"GOROOT", "GOTOOLDIR", "GOVERSION", "GOOS", "GOARCH", "GOFLAGS", "GOENV", "GOMOD", "GOWORK", "GOMODCACHE")
		if err != nil {
			return err
		}
		return json.Unmarshal(out, env)
	})
	err := group.Wait()
	env.Tags = append(strings.Fields(string(tags)), impliedTags(env.GOOS)...)
	return env, err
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
	out, _ := t.Output(ctx, "env", "GOROOT", "GOVERSION", "GOFLAGS", "GOOS", "GOARCH") // ReadEnv reports a failure
	return t.Path + string(out)
}

package build

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/optbuild/optbuild/config"
	"github.com/optbuild/optbuild/internal/process"
	"github.com/optbuild/optbuild/internal/source"
)

// A version is the text of one function at some time.
type version struct{ dir, name, text string }

// addChanged un-optimizes each function whose text differs from that in a git
// revision. One that has only moved, even to another file of its package, has not changed.
func (p *Project) addChanged(ctx context.Context) error {
	p.fromFiles = true
	rule := config.Rule{
		Settings: config.Settings{Optimize: config.Off}, Source: config.FromCommandLine, Lenient: true,
		Origin: config.Origin{File: "--changed=" + p.opts.Changed},
	}
	root, err := git(ctx, p.Dir, "rev-parse", "--show-toplevel")
	if err != nil {
		p.mistakes.Addf(rule.Origin, "%v", err)
		return nil
	}
	root = strings.TrimSuffix(root, "\n")
	tree, err := git(ctx, root, "rev-parse", "--verify", "--quiet", "--end-of-options", p.opts.Changed+"^{tree}")
	if err != nil {
		p.mistakes.Addf(rule.Origin, "git knows no revision %q", p.opts.Changed)
		return nil //nolint:nilerr // it is reported with the other mistakes
	}
	tree = strings.TrimSpace(tree)
	edited, err := git(ctx, root, "diff-index", "--name-only", "-z", tree, "--", "*.go")
	if err != nil {
		return err
	}
	added, err := git(ctx, root, "ls-files", "--others", "--exclude-standard", "-z", "--", "*.go")
	if err != nil {
		return err
	}

	isEnd := func(r rune) bool { return r == 0 }
	before := map[version]bool{}
	for name := range strings.FieldsFuncSeq(edited, isEnd) {
		old, _ := git(ctx, root, "cat-file", "blob", tree+":"+name) // a new file had no functions
		for _, v := range versions(name, []byte(old)) {
			before[v] = true
		}
	}
	count := len(p.Rules)
	for name := range strings.FieldsFuncSeq(edited+added, isEnd) {
		path, pkg, _ := p.Locate(filepath.Join(root, name)) // an absolute path is never ambiguous
		if pkg == nil {
			continue
		}
		content, err := os.ReadFile(p.Program.Actual(path))
		if err != nil {
			return err
		}
		for _, v := range versions(name, content) {
			if !before[v] {
				rule.Target = FuncTarget(pkg, v.name)
				p.Rules = append(p.Rules, rule)
			}
		}
	}
	if len(p.Rules) == count {
		p.notices = append(p.notices, "--changed: no function of this build differs from "+p.opts.Changed)
	}
	return nil
}

func versions(file string, content []byte) []version {
	// Git may check files out with other line ends than it stores.
	lines := strings.Split(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
	var all []version
	for _, piece := range pieces(source.Scan(content)) {
		all = append(all, version{filepath.Dir(file), piece.Name, strings.Join(lines[piece.Line-1:max(piece.EndLine, piece.Line)], "\n")})
	}
	return all
}

func git(ctx context.Context, dir string, args ...string) (string, error) {
	// A repository's configuration must not get to run a program.
	cmd := process.Command(ctx, "git", append([]string{"-c", "core.fsmonitor=false"}, args...)...)
	cmd.Dir = dir
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", fmt.Errorf("git %s: %s", args[0], bytes.TrimSpace(exit.Stderr))
	}
	return string(out), err
}

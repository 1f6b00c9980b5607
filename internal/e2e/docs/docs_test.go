// Package docs_test runs the commands and reads the policies that the manual shows.
package docs_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/optbuild/optbuild/config"
	"github.com/optbuild/optbuild/internal/testkit"
)

var (
	block = regexp.MustCompile("(?ms)^```(sh|toml)\n(.*?)^```")
	link  = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
)

func pages(t *testing.T) []string {
	var all []string
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md", "bench/*.md"} {
		paths, _ := filepath.Glob(filepath.Join(testkit.Root(), pattern))
		if len(paths) == 0 {
			t.Fatalf("no page matches %s", pattern)
		}
		all = append(all, paths...)
	}
	return all
}

func TestCommandsAndPolicies(t *testing.T) {
	// The copy keeps its place, so that go's cache spares the next run its compiling.
	root := &testkit.Dir{T: t, Path: filepath.Join(testkit.Scratch(), "manual")}
	if err := os.RemoveAll(root.Path); err != nil {
		t.Fatal(err)
	}
	if err := os.CopyFS(root.Path, os.DirFS(testkit.Checkout(t).Path)); err != nil {
		t.Fatal(err)
	}
	root = root.With("PATH="+filepath.Dir(testkit.Binary(t))+string(filepath.ListSeparator)+os.Getenv("PATH"), "GOBIN="+t.TempDir())
	for _, page := range pages(t) {
		for _, m := range block.FindAllStringSubmatch(root.Read(page), -1) {
			if m[1] == "toml" {
				if _, err := config.Parse([]byte(m[2]), page, root.Path); err != nil {
					t.Errorf("%v in:\n%s", err, m[2])
				}
				continue
			}
			// This test is part of that command.
			commands := strings.ReplaceAll(m[2], "go test ./...", "true")
			if r := root.Try("bash", "-ec", commands); r.Code != 0 {
				t.Errorf("%s:\n%s\n%v", page, commands, r)
			}
		}
	}
}

func TestLinks(t *testing.T) {
	d := &testkit.Dir{T: t}
	punctuation := regexp.MustCompile(`[^\w\n #-]`)
	for _, page := range pages(t) {
		for _, m := range link.FindAllStringSubmatch(regexp.MustCompile("(?s)```.*?```|`.*?`").ReplaceAllString(d.Read(page), ""), -1) {
			target := page
			if m[1] != "" {
				target = filepath.Join(filepath.Dir(page), m[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if m[2] != "" {
				slugs := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(d.Read(target)), ""), " ", "-")
				if !strings.Contains(slugs, "#-"+m[2]+"\n") {
					t.Errorf("%s: %s has no heading %s", page, target, m[2])
				}
			}
		}
	}
}

func TestTheStarterPolicyIsValidUncommented(t *testing.T) {
	d := testkit.Module(t, "")
	d.Run("optbuild", "init")
	uncommented := regexp.MustCompile(`(?m)^# (".*" +=|\[)`).ReplaceAllString(d.Read(config.FileName), "$1")
	if policy, err := config.Parse([]byte(uncommented), config.FileName, d.Path); err != nil || len(policy.Rules) < 10 {
		t.Errorf("%d rules, %v", len(policy.Rules), err)
	}
}

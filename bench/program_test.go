package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func tinyWorkspace(t *testing.T) *program {
	t.Helper()
	p, err := (&lab{ctx: t.Context(), dir: t.TempDir()}).setUp(generated("tiny", 12))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestWorkspaceBuildsAndHasTheFaultToBisect(t *testing.T) {
	p := tinyWorkspace(t)
	if p.packages != 13 {
		t.Errorf("the program has %d packages, want 12 and main", p.packages)
	}
	if err := p.writeSource(manyRules, 0); err != nil {
		t.Fatal(err)
	}
	for line, fails := range map[string]bool{
		"go build $ALL":                      false,
		"BENCH_EXIT=if-inlined go run $MAIN": true,
		"BENCH_EXIT=if-inlined go run -gcflags=./$DIR=-N+-l+-env=BENCH=$SALT $MAIN": false,
	} {
		if _, err := p.run(line, baseline, nil, false); (err != nil) != fails || fails && !strings.Contains(err.Error(), "exit status 3") {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestEachRunGetsItsOwnChange(t *testing.T) {
	p := tinyWorkspace(t)
	build := commands[0]
	seen := map[string]bool{}
	for _, st := range []state{edited, ruleChanged} {
		for _, s := range []side{ours, baseline, baseline, ours} {
			if _, err := p.prepare(row{p.subject, build, st, manyRules}, s, false); err != nil {
				t.Fatal(err)
			}
			file := filepath.Join(p.subject.dir, "bench_added.go")
			if st == ruleChanged && s == ours {
				file = "optbuild.toml"
			}
			content, err := os.ReadFile(filepath.Join(p.root, file))
			if err != nil || seen[string(content)] {
				t.Errorf("%s, %s: %s is not new: %v", st, s, file, err)
			}
			seen[string(content)] = true
		}
	}

	stale := filepath.Join(p.outputs(), "app.ours")
	if err := os.MkdirAll(stale, 0o777); err != nil {
		t.Fatal(err)
	}
	env, err := p.prepare(row{p.subject, build, cold, oneRule}, ours, false)
	_, statErr := os.Stat(stale)
	if err != nil || statErr == nil || !slices.Equal(env, []string{"GOCACHE=" + filepath.Join(p.dir, "cold", "go")}) {
		t.Errorf("a cold run has %q, %v, and its old output: %v", env, err, statErr)
	}
}

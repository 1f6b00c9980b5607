package testkit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// NothingLeft fails the test if a folder holds a file or, on Linux, if a program from there still runs.
func NothingLeft(t testing.TB, folder string) {
	t.Helper()
	if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		// A process that has been killed takes a moment to go.
		for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
			program, _ := os.Readlink(link)
			if !strings.HasPrefix(program, folder+"/") {
				break
			}
			if time.Since(start) > 10*time.Second {
				t.Fatalf("%s still runs, as %s", program, filepath.Dir(link))
			}
		}
	}
}

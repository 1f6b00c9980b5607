package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// Install builds a main package of the module in dir into the scratch folder,
// and returns the program's path. Go relinks it only when it is out of date.
func Install(dir, pkg, name string) (string, error) {
	bin := filepath.Join(Scratch(), "bin", runtime.Version())
	if err := os.MkdirAll(bin, 0o777); err != nil {
		return "", err
	}
	unlock, err := lockedfile.MutexAt(filepath.Join(bin, name+".lock")).Lock()
	if err != nil {
		return "", err
	}
	defer unlock()

	path := filepath.Join(bin, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	cmd := exec.Command("go", "build", "-o", path, pkg)
	cmd.Dir, cmd.Env = dir, Environ()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", pkg, err, out)
	}
	return path, nil
}

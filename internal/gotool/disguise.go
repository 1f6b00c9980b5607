package gotool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/optbuild/optbuild/internal/atomicfile"
	"github.com/optbuild/optbuild/internal/cache"
	"github.com/optbuild/optbuild/internal/watch"
)

// disguiseMark is a file that stands beside a go that is really optbuild.
const disguiseMark = ".optbuild"

// Disguise returns a folder for PATH whose go is this optbuild.
func Disguise(c *cache.Cache) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	return c.Place("disguises", cache.Key(watch.Key(self)), func(dir string) error {
		path := filepath.Join(dir, Executable("go"))
		if err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, disguiseMark), nil, 0o600)); err != nil {
			return err
		}
		if runtime.GOOS == "windows" {
			return copyProgram(self, path) // a symbolic link takes a privilege there
		}
		if err := os.Symlink(self, path); !errors.Is(err, fs.ErrExist) {
			return err
		}
		return nil
	})
}

func copyProgram(from, to string) error {
	if _, err := os.Stat(to); err == nil {
		return nil
	}
	program, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return atomicfile.WritePrivate(to, program)
}

func isDisguise(path string) bool {
	if _, err := os.Lstat(filepath.Join(filepath.Dir(path), disguiseMark)); err == nil {
		return true
	}
	// Users may also link go to optbuild themselves. An error here leaves nil, which is no file.
	self, _ := os.Executable()
	selfInfo, _ := os.Stat(self)
	info, _ := os.Stat(path)
	return os.SameFile(selfInfo, info)
}

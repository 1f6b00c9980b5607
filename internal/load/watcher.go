package load

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/tools/go/packages"

	"github.com/optbuild/optbuild/buildflags"
	"github.com/optbuild/optbuild/config"
	"github.com/optbuild/optbuild/internal/goargs"
	"github.com/optbuild/optbuild/internal/gotool"
	"github.com/optbuild/optbuild/internal/watch"
)

// A watcher collects the files that could change go's list of packages.
type watcher struct {
	*Program
	// since is when go began to read them.
	since time.Time
	seen  map[watch.Entry]bool
}

// add watches a path once, and returns a file's content the first time.
func (w *watcher) add(path string, aspect watch.Aspect) []byte {
	entry := watch.Entry{Path: path, Aspect: aspect}
	if path == "" || w.seen[entry] {
		return nil
	}
	w.seen[entry] = true
	content, changed := w.graph.Watch.Add(path, aspect, w.since)
	w.graph.Reliable = w.graph.Reliable && !changed
	return content
}

func (w *watcher) module(m *packages.Module) {
	switch {
	case m == nil:
	case within(w.Env.GOMODCACHE, m.Dir):
		w.add(m.Dir, watch.Presence)
	default:
		w.add(m.GoMod, watch.Content)
		w.add(m.Dir, watch.Target)
	}
}

// everything watches the configuration, which go began to read at started, and the packages.
func (w *watcher) everything(started time.Time) {
	editable := slices.DeleteFunc(slices.Clone(w.graph.Packages), func(pkg buildflags.Package) bool {
		return pkg.Standard || !pkg.MainModule && within(w.Env.GOMODCACHE, pkg.Dir)
	})
	// Each file is read once, so the compiled ones come first.
	for _, pkg := range editable {
		for _, file := range pkg.Files {
			if content := w.add(w.Actual(file), watch.Header); pkg.MainModule && config.MayHoldDirective(content) {
				w.graph.Directives[pkg.Dir] = true
			}
		}
	}
	for _, pkg := range editable {
		entries, _ := os.ReadDir(pkg.Dir) // an overlay can supply a whole folder
		w.add(pkg.Dir, watch.Listing)
		w.headers(pkg.Dir, entries)
	}
	for _, pattern := range w.request.Patterns {
		w.pattern(pattern)
	}
	for _, replacement := range w.overlay {
		w.add(replacement, watch.Header)
	}
	for _, flag := range []string{"modfile", "overlay"} {
		if file := w.Flags.Last(flag); file != "" {
			w.add(absolute(w.request.Dir, file), watch.Content)
		}
	}
	for dir := range Ancestors(w.request.Dir) {
		w.add(filepath.Join(dir, "go.mod"), watch.Content)
		w.add(filepath.Join(dir, "go.work"), watch.Content)
	}
	for _, dir := range w.graph.Modules {
		w.add(filepath.Join(dir, "go.mod"), watch.Content)
	}
	for _, file := range []string{w.Env.GOMOD, w.Env.GOWORK} {
		if filepath.IsAbs(file) && file != os.DevNull {
			w.add(file, watch.Content)
			w.add(filepath.Join(filepath.Dir(file), "vendor", "modules.txt"), watch.Content)
		}
	}

	w.since = started
	w.add(w.request.Go.Path, watch.Identity)
	w.add(w.Env.Compiler(), watch.Identity)
	w.add(filepath.Join(w.Env.GOROOT, "go.env"), watch.Content)
	w.add(w.Env.GOENV, watch.Content)
	// Unless told, go enables cgo if it finds the C compiler.
	if words, _ := goargs.Split(w.Env.CC); len(words) > 0 {
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			w.add(absolute(dir, gotool.Executable(words[0])), watch.Presence)
		}
	}
}

// headers watches a folder's Go files, since an edit can bring one into the build.
func (w *watcher) headers(dir string, entries []os.DirEntry) {
	for _, entry := range entries {
		if watch.IsGoFile(entry) && (w.request.Tests || !strings.HasSuffix(entry.Name(), "_test.go")) {
			w.add(filepath.Join(dir, entry.Name()), watch.Header)
		}
	}
}

// pattern watches the folders in which a new package would match a wildcard.
func (w *watcher) pattern(text string) {
	pattern := config.GoPattern(filepath.ToSlash(text), w.request.Dir)
	fixed, _, _ := strings.Cut(text, "...")
	roots := w.graph.Modules
	switch {
	case !pattern.Wild() || text == "std" || text == "cmd" || text == "tool":
		return
	case pattern.Kind == config.Directory:
		roots = []string{pattern.Dir}
	case filepath.IsAbs(text):
		roots = []string{filepath.Dir(fixed + "x")}
	default:
		// An import path's wildcard also reaches replaced modules and GOPATH.
		for _, pkg := range w.graph.Packages {
			if pkg.Named && !pkg.Standard && !within(w.Env.GOMODCACHE, pkg.Dir) && !slices.ContainsFunc(roots, func(root string) bool { return within(root, pkg.Dir) }) {
				w.graph.Reliable = false
			}
		}
	}
	for _, root := range roots {
		walk(root, func(dir string, entries []os.DirEntry) {
			w.add(dir, watch.Tree)
			w.headers(dir, entries)
		})
	}
}

// walk visits root and the folders under it that go's wildcard would, and those of other modules too.
func walk(root string, visit func(dir string, entries []os.DirEntry)) {
	entries, _ := os.ReadDir(root) // an unreadable folder holds nothing for go either
	visit(root, entries)
	for _, entry := range entries {
		if watch.IsPackageDir(entry) && entry.Name() != "vendor" {
			walk(filepath.Join(root, entry.Name()), visit)
		}
	}
}

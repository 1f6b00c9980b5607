package load

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/optbuild/optbuild/buildflags"
)

// fileArguments is the import path of a package made of the files named on the command line.
const fileArguments = "command-line-arguments"

// convert merges go's variants of each package into one.
func (p *Program) convert(roots []*packages.Package, sawModule func(*packages.Module)) []buildflags.Package {
	tools := map[string]bool{}
	for _, dir := range p.graph.Modules {
		data, _ := os.ReadFile(filepath.Join(dir, "go.mod")) // go has read it already
		for _, tool := range statements("go.mod", data, "tool") {
			tools[tool] = true
		}
	}
	named := map[*packages.Package]bool{}
	for _, root := range roots {
		named[root] = root.ForTest == ""
	}
	realRoots := map[string]string{}
	merged := map[string]*buildflags.Package{}
	for listed := range packages.Postorder(roots) {
		for _, e := range listed.Errors {
			p.graph.Reliable, p.errors = false, append(p.errors, strings.TrimPrefix(e.Error(), "-: "))
		}
		if listed.Dir == "" || named[listed] && p.request.Tests && listed.Name == "main" && strings.HasSuffix(listed.ID, ".test") && listed.Imports["testing/internal/testdeps"] != nil {
			continue // it does not exist, or go generates it
		}
		pkg := merged[listed.PkgPath]
		if pkg == nil {
			pkg = p.describe(listed, realRoots)
			pkg.Tool = tools[pkg.ImportPath]
			merged[listed.PkgPath] = pkg
			sawModule(listed.Module)
		}
		pkg.Named = pkg.Named || named[listed]
		var imports []string
		for _, imported := range listed.Imports {
			imports = append(imports, imported.PkgPath)
		}
		slices.Sort(imports)
		if listed.ForTest == listed.PkgPath {
			pkg.TestImports, pkg.Files = imports, listed.GoFiles
		} else {
			pkg.Imports = imports
		}
	}
	var all []buildflags.Package
	for _, path := range slices.Sorted(maps.Keys(merged)) {
		all = append(all, *merged[path])
	}
	return all
}

// describe converts what all variants of a package share. RealRoots remembers resolved links.
func (p *Program) describe(listed *packages.Package, realRoots map[string]string) *buildflags.Package {
	pkg := &buildflags.Package{ImportPath: listed.PkgPath, Name: listed.Name, Dir: listed.Dir, Files: listed.GoFiles}
	if listed.ForTest != "" && listed.PkgPath == listed.ForTest+"_test" {
		pkg.TestOf = listed.ForTest
	}
	root := listed.Dir
	switch module := listed.Module; {
	case strings.HasPrefix(pkg.ImportPath, fileArguments):
		pkg.MainModule, pkg.Alias = true, ImportPathOf(pkg.Dir)
	case module != nil:
		pkg.MainModule = module.Main
		if within(module.Dir, pkg.Dir) {
			root = module.Dir
		}
	case within(p.Env.GOROOT, pkg.Dir):
		pkg.Standard, root = true, p.Env.GOROOT
	default:
		pkg.MainModule = true // GOPATH mode has no dependencies to set apart
	}
	if _, ok := realRoots[root]; !ok {
		realRoots[root] = Real(root)
	}
	if realRoots[root] != root {
		pkg.RealDir = realRoots[root] + pkg.Dir[len(root):]
	}
	return pkg
}

// Real resolves the symbolic links in a path, if it exists.
func Real(path string) string {
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	return path
}

package load

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/mod/modfile"

	"github.com/optbuild/optbuild/internal/gotool"
)

// mainModules returns the folders of the module, or of the workspace's modules.
func mainModules(env *gotool.Env) []string {
	data, err := os.ReadFile(env.GOWORK)
	if err != nil {
		if filepath.Base(env.GOMOD) != "go.mod" {
			return nil
		}
		return []string{filepath.Dir(env.GOMOD)}
	}
	var dirs []string
	for _, use := range statements(env.GOWORK, data, "use") {
		dirs = append(dirs, absolute(filepath.Dir(env.GOWORK), use))
	}
	return dirs
}

// statements returns the first operand of each use or tool line of a go.work
// or go.mod. It passes over lines of newer releases, as a full parse would not.
func statements(path string, data []byte, verb string) []string {
	file, err := modfile.ParseLax(path, data, nil)
	if err != nil {
		return nil
	}
	var operands []string
	add := func(tokens []string) {
		if len(tokens) > 1 && tokens[0] == verb {
			operand, err := strconv.Unquote(tokens[1])
			if err != nil {
				operand = tokens[1]
			}
			operands = append(operands, operand)
		}
	}
	for _, statement := range file.Syntax.Stmt {
		switch s := statement.(type) {
		case *modfile.Line:
			add(s.Token)
		case *modfile.LineBlock:
			for _, line := range s.Line {
				add(slices.Concat(s.Token, line.Token))
			}
		}
	}
	return operands
}

// moduleOf returns the folder and path of the module that holds a folder.
func moduleOf(dir string) (root, path string) {
	for root := range Ancestors(dir) {
		if data, err := os.ReadFile(filepath.Join(root, "go.mod")); err == nil {
			return root, modfile.ModulePath(data)
		}
	}
	return "", ""
}

// ImportPathOf returns the import path of a folder, or "" outside a module.
func ImportPathOf(dir string) string {
	root, module := moduleOf(dir)
	if root == "" {
		return ""
	}
	return path.Join(module, filepath.ToSlash(dir[len(root):]))
}

// Ancestors yields dir and each folder above it.
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && dir != filepath.Dir(dir) {
			dir = filepath.Dir(dir)
		}
	}
}

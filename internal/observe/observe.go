// Package observe turns what one run of the compiler printed into a digest,
// which go caches and replays, and digests into the facts behind a report.
// It starts no process; unrecognized lines are kept verbatim.
package observe

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/optbuild/optbuild/report"
)

// Version changes with the digest's form or meaning. It is part of go's cache key.
const Version = "2"

// A Compile is one successful run of the compiler.
type Compile struct {
	// ImportPath is the package as TOOLEXEC_IMPORTPATH describes it.
	ImportPath string
	// Args holds the compiler's arguments as run, response files expanded.
	Args  []string
	Files []File
	// Object is the file that -o names.
	Object string
	// TmpDir is the folder that was given to Flags.
	TmpDir string
	// Output is what the compiler printed, on both streams.
	Output []byte
}

// A File is a source file of a Compile.
type File struct {
	// Path is the file that the compiler read. Original is the one that go
	// named, which differs if the shim made a copy.
	Path, Original string
}

// Flags returns the flags that make the compiler tell what Digest needs. They
// go after all other flags, whose like they override, and change no code.
func Flags(tmpDir string) []string {
	return []string{
		"-m=2", "-S=1", "-L=1", "-C=0", "-json=0," + logDir(tmpDir),
		"-d=ssa/check_bce/on,ssa/check_bce/debug=1,pctab=pctoinline,pgodebug=1",
	}
}

func logDir(tmpDir string) string { return filepath.Join(tmpDir, "optlog") }

// Digest returns what the shim prints in place of the compiler's output: one
// line, encoded so that go finds no folder in it to rewrite.
func Digest(c Compile) ([]byte, error) {
	u, err := readCompile(c, bytes.NewReader(c.Output))
	if err != nil {
		return nil, fmt.Errorf("observing %s: %w", c.ImportPath, err)
	}
	return encode(c.ImportPath, u.compilation()), nil
}

func readCompile(c Compile, output io.Reader) (*unit, error) {
	names := namer{rewrites: flagValue(c.Args, "trimpath"), goroot: filepath.ToSlash(os.Getenv("GOROOT"))}

	u := &unit{
		facts: report.Compilation{
			Package:     withoutVariant(c.ImportPath),
			NoInlining:  flagCount(c.Args, "l") == 1,
			Unoptimized: flagCount(c.Args, "N") > 0,
			PGO:         flagValue(c.Args, "pgoprofile") != "",
		},
		linkPath: flagValue(c.Args, "p"),
		files:    map[string]*sourceFile{},
		code:     listing{names: names, innermost: map[instructionKey]position{}},
		said: diagnostics{
			names: names, inlined: map[position][]string{}, big: map[position]bool{},
			hotBudgets: map[string]int{}, flows: map[remark]*[]string{},
		},
	}
	for _, file := range c.Files {
		text, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		name := names.onDisk(file.Path)
		u.files[name] = scanFile(name, text, names)
	}
	lines := lineScanner(output)
	for lines.Scan() {
		if line := lines.Text(); !u.code.read(line) && !u.said.read(line) {
			u.facts.Unrecognized = append(u.facts.Unrecognized, line)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	u.said.finish()
	var err error
	u.log, err = readOptLog(logDir(c.TmpDir), names)
	return u, err
}

// lineScanner reads lines of any length.
func lineScanner(r io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	return lines
}

// flagValue returns the last value of a compiler flag that takes one.
func flagValue(args []string, name string) (value string) {
	for i, arg := range args {
		if v, ok := strings.CutPrefix(arg, "-"+name+"="); ok {
			value = v
		} else if arg == "-"+name && i+1 < len(args) {
			value = args[i+1]
		}
	}
	return value
}

// flagCount returns the value of a compiler flag that counts: -l adds one, and -l=n assigns.
func flagCount(args []string, name string) (count int) {
	for _, arg := range args {
		flag, value, _ := strings.Cut(arg, "=")
		if flag != "-"+name && flag != "--"+name {
			continue
		}
		if value == "" || value == "true" {
			count++
		} else {
			count, _ = strconv.Atoi(value) // "false" is 0
		}
	}
	return count
}

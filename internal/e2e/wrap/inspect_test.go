package wrap_test

import (
	"debug/dwarf"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// snapshot returns the content and time of each file in a folder.
func snapshot(t *testing.T, root string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || !info.Mode().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = fmt.Sprint(info.ModTime(), string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// lineTable lists the positions in the DWARF line table of package main.
func lineTable(t *testing.T, binary string) string {
	t.Helper()
	file, err := elf.Open(binary)
	if err != nil {
		t.Skip("needs an ELF binary: ", err)
	}
	defer file.Close()
	data, err := file.DWARF()
	if err != nil {
		t.Fatal(err)
	}
	var table strings.Builder
	units := data.Reader()
	for unit, _ := units.Next(); unit != nil; unit, _ = units.Next() {
		if units.SkipChildren(); unit.Val(dwarf.AttrName) != "main" {
			continue
		}
		lines, err := data.LineReader(unit)
		if err != nil {
			t.Fatal(err)
		}
		for line := new(dwarf.LineEntry); lines.Next(line) == nil; {
			fmt.Fprintf(&table, "%s:%d\n", line.File.Name, line.Line)
		}
	}
	if table.Len() == 0 {
		t.Fatal("package main has no line table")
	}
	return table.String()
}

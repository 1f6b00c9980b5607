package source

import (
	"bytes"
	"embed"
)

// Code is the source that decides what Inject writes. Its hash is part of go's cache key.
//
//go:embed inject.go scan.go tokens.go
var Code embed.FS

// Inject returns a copy of the file at path in which the chosen functions are
// marked //go:noinline, and every token has the position that it had. It also
// returns what Scan finds. The copy is nil if none is chosen.
func Inject(path string, src []byte, chosen func(Func) bool) ([]byte, *File) {
	file := Scan(src)
	var out bytes.Buffer
	copied := 0
	for _, fn := range file.Funcs {
		if fn.NoBody || !chosen(fn) {
			continue
		}
		out.Write(src[copied:fn.offset])
		out.WriteString("\n//go:noinline\n" + fn.resume + "\n")
		copied = fn.offset
	}
	if out.Len() == 0 {
		return nil, file
	}
	out.Write(src[copied:])
	// A byte order mark is allowed only at the very start, where it counts as three columns.
	body, hadMark := bytes.CutPrefix(out.Bytes(), []byte("\uFEFF"))
	header := "//line " + path + ":1:1\n"
	if hadMark {
		header = "//line " + path + ":1:4\n"
	}
	return append([]byte(header), body...), file
}

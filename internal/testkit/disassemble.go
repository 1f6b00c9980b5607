package testkit

import (
	"regexp"
	"slices"
	"strings"
)

// Code is the disassembly of one function, an instruction to an element.
type Code []string

var (
	// Addresses and offsets from the instruction pointer move with the layout.
	address    = regexp.MustCompile(`-?0x[0-9a-f]+\(IP\)|\b0x[0-9a-f]{5,}\b|\S+\+\d+\(SB\)`)
	textHeader = regexp.MustCompile(`^TEXT (.*)\(SB\)`)
)

// Disassemble returns the code of each symbol of a binary that matches a
// regular expression, with addresses blanked so that two binaries compare.
func (d *Dir) Disassemble(binary, symbols string) map[string]Code {
	d.T.Helper()
	code := map[string]Code{}
	symbol := ""
	for line := range strings.Lines(d.Run("go", "tool", "objdump", "-s", symbols, binary).Stdout) {
		if m := textHeader.FindStringSubmatch(line); m != nil {
			symbol = m[1]
			continue
		}
		// The fields are position, address, encoding and instruction.
		if fields := strings.Fields(line); len(fields) > 3 {
			code[symbol] = append(code[symbol], address.ReplaceAllString(strings.Join(fields[3:], " "), "ADDR"))
		}
	}
	return code
}

// Code returns the code of one symbol, which must exist.
func (d *Dir) Code(binary, symbol string) Code {
	d.T.Helper()
	code, ok := d.Disassemble(binary, "^"+regexp.QuoteMeta(symbol)+"$")[symbol]
	if !ok {
		d.T.Fatalf("%s has no symbol %s", binary, symbol)
	}
	return code
}

// Calls reports whether the code calls a symbol that starts with prefix.
func (c Code) Calls(prefix string) bool {
	return slices.ContainsFunc(c, func(instruction string) bool {
		return strings.HasPrefix(instruction, "CALL "+prefix)
	})
}

func (c Code) String() string { return strings.Join(c, "\n") }

package front

import "os"

// A Memo is a file, beside the manifest, that holds a tool's answer to -V=full.
type Memo struct {
	Path string
	// question is all that the answer depends on.
	question string
}

// MemoFor returns the memo for the shim's command line, if that asks a stock tool for its version.
func MemoFor(args []string) (Memo, bool) {
	if !unchained(args) || len(args) != toolAt+2 || args[toolAt+1] != "-V=full" {
		return Memo{}, false
	}
	tool := args[toolAt]
	switch _, name := split(tool); name {
	case "compile", "asm", "link", "cgo", "cover", "vet":
	default:
		return Memo{}, false // a user's -vettool might not answer from its own file alone
	}
	info, err := os.Stat(tool)
	if err != nil {
		return Memo{}, false
	}
	// The answer names the experiments that differ from the target's defaults.
	question := tool + " " + hex(uint64(info.Size())) + hex(uint64(info.ModTime().UnixNano())) + hex(inode(info)) +
		" " + os.Getenv("GOEXPERIMENT") + " " + os.Getenv("GOOS") + " " + os.Getenv("GOARCH")
	dir, _ := split(args[manifestAt])
	return Memo{dir + "version-" + checksum(question), question}, true
}

// Content returns what the file holds for an answer.
func (m Memo) Content(answer []byte) []byte {
	return append([]byte(checksum(m.question+string(answer))), answer...)
}

// answer returns nil if the file is missing or damaged.
func (m Memo) answer() []byte {
	content, _ := os.ReadFile(m.Path)
	if answer := content[min(len(content), hexDigits):]; string(m.Content(answer)) == string(content) {
		return answer
	}
	return nil
}

// checksum is FNV-1a. This package can import neither hash/fnv nor strconv.
func checksum(text string) string {
	sum := uint64(14695981039346656037)
	for i := range len(text) {
		sum = (sum ^ uint64(text[i])) * 1099511628211
	}
	return hex(sum)
}

const hexDigits = 16

func hex(n uint64) string {
	var digits [hexDigits]byte
	for i := range digits {
		digits[i] = "0123456789abcdef"[n>>(4*i)&15]
	}
	return string(digits[:])
}

package shim

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
)

// A mirror is a folder that holds copies of source files under their whole
// original paths. Go 1.27 resolves a file's relative //line names against the
// copy, and this way even ../x.y comes out right.
type mirror string

const separator = string(filepath.Separator)

// of returns the place of an absolute path in the mirror.
func (m mirror) of(path string) string {
	volume := filepath.VolumeName(path)
	return filepath.Join(string(m), strings.ReplaceAll(volume, ":", ""), path[len(volume):])
}

// trimRules extends the compiler's -trimpath rules, so that a path in the
// mirror ends up as the original would. The first rule that matches is the only one applied.
func (m mirror) trimRules(copied []string, rules string) string {
	var mirrored []string
	for rule := range strings.SplitSeq(rules, ";") {
		prefix, replacement := rule, ""
		if i := strings.LastIndex(rule, "=>"); i >= 0 {
			prefix, replacement = rule[:i], rule[i+len("=>"):]
		}
		// A prefix with a final slash matches nothing, and must not start to.
		if filepath.IsAbs(prefix) && prefix == filepath.Clean(prefix) {
			mirrored = append(mirrored, m.of(prefix)+"=>"+replacement)
		}
	}
	for _, path := range copied {
		if rule := m.of(top(path)) + "=>" + top(path); !slices.Contains(mirrored, rule) {
			mirrored = append(mirrored, rule)
		}
	}
	return strings.Join(append(mirrored, rules), ";")
}

// top returns an absolute path's first folder.
func top(path string) string {
	root := filepath.VolumeName(path) + separator
	first, _, _ := strings.Cut(path[len(root):], separator)
	return root + first
}

// hide turns the mirror's paths in the compiler's output back into the originals.
func (m mirror) hide(output []byte) []byte {
	return bytes.ReplaceAll(output, []byte(m), nil)
}

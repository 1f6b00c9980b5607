package selection

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
)

// MarkerFlag, with a hash after it, is the compiler flag that sends a package
// through the shim. The compiler would reject it, so without the shim nothing
// wrong can be cached under it.
const MarkerFlag = "-optbuild="

// A Manifest tells the shim what each marker of one build stands for.
type Manifest struct {
	Units map[string]Unit
	// Exports holds the treatments that importers must honour. It is stored
	// once for all units: a marker covers the part that its package can reach.
	Exports map[string]Package
	Notes   Notes
}

// Notes let the shim name a rule when a compile or a link fails. No marker
// covers them, so moving a rule to another line recompiles nothing.
type Notes struct {
	Forced, Nosplit []Note
	// Forcing holds the places of all rules that force inlining, wildcards too.
	Forcing []string
	// Fallbacks holds package rules that need no hooked compiler, as TOML.
	Fallbacks []string
}

// A Note ties a function to the place of its rule.
type Note struct {
	Func           Func
	FullName, Rule string
	// TestName is the FullName in a test binary.
	TestName string
}

// Encode returns a value as JSON, the same for equal values.
func Encode[T Unit | Package | Notes | map[string]Package](value T) string {
	data, _ := json.Marshal(value) // these types hold only strings and booleans
	return string(data)
}

// Encode writes a line for each part, so that the shim decodes only those that it needs.
func (m *Manifest) Encode() []byte {
	var out bytes.Buffer
	out.WriteString("\nexports " + Encode(m.Exports) + "\nnotes " + Encode(m.Notes))
	for _, marker := range slices.Sorted(maps.Keys(m.Units)) {
		out.WriteString("\n" + marker + " " + Encode(m.Units[marker]))
	}
	return out.Bytes()
}

// FindUnit returns what a marker stands for in an encoded manifest.
func FindUnit(manifest []byte, marker string) (Unit, error) {
	unit, err := find[Unit](manifest, marker)
	if err != nil || !unit.Hooked {
		return unit, err
	}
	packages, err := find[map[string]Package](manifest, "exports")
	if err != nil {
		return unit, err
	}
	maps.Copy(packages, unit.Packages)
	unit.Packages = packages
	return unit, nil
}

// FindNotes returns the notes of an encoded manifest.
func FindNotes(manifest []byte) (Notes, error) { return find[Notes](manifest, "notes") }

func find[T Unit | Notes | map[string]Package](manifest []byte, key string) (value T, err error) {
	_, rest, ok := bytes.Cut(manifest, []byte("\n"+key+" "))
	if !ok {
		return value, errors.New("the -gcflags and the -toolexec of this build come from different runs of optbuild")
	}
	line, _, _ := bytes.Cut(rest, []byte("\n"))
	err = json.Unmarshal(line, &value)
	return value, err
}

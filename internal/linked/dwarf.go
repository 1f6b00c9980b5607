package linked

import (
	"debug/dwarf"
	"fmt"
	"slices"
	"strings"
)

// HasDWARF reports whether the binary has debug information, which -w removes.
func (b *Binary) HasDWARF() bool { return b.file.dwarf != nil }

// ReadDWARF adds to Functions what only the debug information tells. It costs
// several times what Open does, and does nothing to a binary without any.
func (b *Binary) ReadDWARF() error {
	if !b.HasDWARF() {
		return nil
	}
	subprograms, err := b.readSubprograms()
	if err != nil {
		return fmt.Errorf("damaged DWARF: %w", err)
	}
	// DWARF has addresses and the function table offsets; one function links them.
	const anchor = "runtime.main"
	i := slices.IndexFunc(subprograms, func(s *subprogram) bool { return s.name == anchor })
	known := b.Function(anchor)
	if i < 0 || known == nil {
		return nil
	}
	start := subprograms[i].address - uint64(known.entry)
	// The runtime is always optimized, so it has location lists if the processor does.
	listsExist := slices.ContainsFunc(subprograms, func(s *subprogram) bool { return s.movingLocal })

	byEntry := b.byEntry()
	for _, s := range subprograms {
		f := byEntry[uint32(s.address-start)]
		if f == nil || f.Assembly {
			continue
		}
		f.Flags, f.InlinedAtHome = s.flags, s.inlined
		switch {
		case f.Optimized != "" || !listsExist || slices.Contains(s.flags, "-dwarflocationlists=false"):
		case s.fixedLocal:
			f.Unoptimized = "its variables have fixed stack slots"
		case s.movingLocal:
			f.Optimized = "its variables move between registers and the stack"
		case s.lostLocal && !s.inlined:
			f.Optimized = "its variables are optimized away"
		}
	}
	return nil
}

// A subprogram is DWARF's entry for a function's machine code.
//
// The place of a local variable or a result tells how it was compiled. Under -N
// each has one stack slot. The optimizer gives each a list of places or none at
// all, even one that stays on the stack. Parameters have lists either way.
type subprogram struct {
	name    string
	address uint64
	flags   []string
	inlined bool

	fixedLocal, movingLocal, lostLocal bool
}

func (b *Binary) readSubprograms() ([]*subprogram, error) {
	data, err := b.file.dwarf()
	if err != nil {
		return nil, err
	}
	var all []*subprogram
	var flags []string
	var current *subprogram
	for r := data.Reader(); ; {
		e, err := r.Next()
		if e == nil || err != nil {
			return all, err
		}
		switch e.Tag {
		case dwarf.TagCompileUnit:
			// As in "Go cmd/compile go1.26.8; -N -l regabi".
			producer, _ := e.Val(dwarf.AttrProducer).(string)
			_, list, _ := strings.Cut(producer, ";")
			flags, current = strings.Fields(list), nil
			if !strings.HasPrefix(producer, "Go ") {
				r.SkipChildren()
			}
		case dwarf.TagSubprogram:
			address, ok := e.Val(dwarf.AttrLowpc).(uint64)
			if current = nil; ok {
				name, _ := e.Val(dwarf.AttrName).(string)
				current = &subprogram{name: name, address: address, flags: flags, inlined: e.Val(dwarf.AttrAbstractOrigin) != nil}
				all = append(all, current)
			}
		case dwarf.TagVariable, dwarf.TagFormalParameter:
			if result, _ := e.Val(dwarf.AttrVarParam).(bool); current != nil && (result || e.Tag == dwarf.TagVariable) {
				current.addLocal(e.Val(dwarf.AttrLocation))
			}
		case dwarf.TagInlinedSubroutine:
			r.SkipChildren()
		}
	}
}

func (s *subprogram) addLocal(location any) {
	const frameOffset = 0x91 // DW_OP_fbreg
	switch l := location.(type) {
	case int64:
		s.movingLocal = true
	case []byte:
		s.lostLocal = s.lostLocal || len(l) == 0
		s.fixedLocal = s.fixedLocal || len(l) > 0 && l[0] == frameOffset
	}
}

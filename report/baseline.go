package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// baselineFormat is the version of a baseline file.
const baselineFormat = 1

// A Baseline records what a build achieved, to compare later builds with. It
// holds no position, so code may move.
type Baseline struct {
	Format    int      `json:"optbuild_baseline"`
	Toolchain string   `json:"toolchain"`
	Platform  string   `json:"platform"`
	Tags      []string `json:"tags"`
	// Packages is keyed by import path, and then by the function's name in it.
	Packages map[string]map[string]BaselineEntry `json:"packages"`
}

// A BaselineEntry is what a Baseline records of one function.
type BaselineEntry struct {
	Inlinable bool `json:"inlinable,omitempty"`
	// Inlines counts its inlined calls by callee, and Calls its calls to the same
	// callees that stayed.
	Inlines map[string]int `json:"inlines,omitempty"`
	Calls   map[string]int `json:"calls,omitempty"`
	// Escapes counts its escapes by message.
	Escapes      map[string]int `json:"escapes,omitempty"`
	BoundsChecks int            `json:"bounds_checks,omitempty"`
}

// NewBaseline records a report.
func NewBaseline(r *Report) *Baseline {
	b := &Baseline{Format: baselineFormat, Tags: append([]string{}, r.Tags...), Packages: map[string]map[string]BaselineEntry{}}
	space := strings.LastIndexByte(r.Toolchain, ' ')
	b.Toolchain, b.Platform = r.Toolchain[:max(space, 0)], r.Toolchain[space+1:]
	for _, p := range r.Packages {
		b.Packages[p.Path] = map[string]BaselineEntry{}
	}
	x := r.index()
	for _, f := range r.compiledFunctions() {
		entry := x.entry(f)
		maps.DeleteFunc(entry.Calls, func(callee string, _ int) bool { return entry.Inlines[callee] == 0 })
		b.Packages[f.Package][f.Symbol().Name] = entry
	}
	return b
}

// compiledFunctions leaves out the functions of which there is no code.
func (r *Report) compiledFunctions() (functions []*Function) {
	for i := range r.Functions {
		if f := &r.Functions[i]; f.unseen == "" {
			functions = append(functions, f)
		}
	}
	return functions
}

// temporary matches the names of the compiler's own variables, whose numbers move.
var temporary = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.autotmp_|#[a-z]+)\d+`) })

func escapeKey(n *Note) string {
	if !strings.Contains(n.Message, ".autotmp_") && !strings.Contains(n.Message, "#") {
		return n.Message
	}
	return temporary().ReplaceAllString(n.Message, "$1")
}

// ownCalls returns the calls that are written in a function, its closures
// included. Calls of closures are left out, as their numbers move.
func (x *index) ownCalls(f *Function) []*Call {
	return slices.DeleteFunc(slices.Clone(x.from[f.id()]), func(c *Call) bool {
		return len(c.Chain) > 0 && outerName(c.Chain[len(c.Chain)-1].Function) != f.Name || outerName(c.Callee) != c.Callee
	})
}

func (x *index) entry(f *Function) BaselineEntry {
	e := BaselineEntry{f.Inlinable, map[string]int{}, map[string]int{}, map[string]int{}, len(x.boundsChecks[f.id()])}
	for _, c := range x.ownCalls(f) {
		if c.Inlined {
			e.Inlines[c.Callee]++
		} else {
			e.Calls[c.Callee]++
		}
	}
	for _, n := range x.escapes[f.id()] {
		e.Escapes[escapeKey(n)]++
	}
	return e
}

// Marshal returns the file's content: sorted JSON, a fact to a line.
func (b *Baseline) Marshal() ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(b)
	return out.Bytes(), err
}

// ParseBaseline reads what Marshal wrote. The name is for errors, which are one line long.
func ParseBaseline(name string, text []byte) (*Baseline, error) {
	damaged := func(offset int64, cause string) error {
		line := 1 + bytes.Count(text[:min(max(offset-1, 0), int64(len(text)))], []byte("\n"))
		return fmt.Errorf("%s:%d: not a valid baseline: %s; write it anew with --update", name, line, cause)
	}
	// The version comes first, since another one may have other fields.
	var header struct {
		Format int `json:"optbuild_baseline"`
	}
	err := json.Unmarshal(text, &header)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, damaged(syntax.Offset, syntax.Error())
	} else if header.Format == 0 {
		return nil, damaged(0, `it has no "optbuild_baseline" version`)
	} else if header.Format != baselineFormat {
		return nil, fmt.Errorf("%s has baseline format %d, and this optbuild reads format %d; write it anew with --update", name, header.Format, baselineFormat)
	}

	b := new(Baseline)
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(b)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, damaged(wrong.Offset, fmt.Sprintf("%s cannot be a JSON %s", wrong.Field, wrong.Value))
	} else if err != nil {
		cause := strings.TrimPrefix(err.Error(), "json: ")
		return nil, damaged(int64(bytes.Index(text, []byte(strings.TrimPrefix(cause, "unknown field "))))+1, cause)
	} else if b.Packages == nil {
		return nil, damaged(0, `it has no "packages"`)
	}
	return b, nil
}

// Mismatch says why two baselines cannot be compared, or is nil.
func (b *Baseline) Mismatch(now *Baseline) error {
	tags := func(b *Baseline) string {
		return cmp.Or(strings.Join(slices.Sorted(slices.Values(b.Tags)), ","), "none")
	}
	for _, m := range [...]struct{ what, was, is string }{
		{"toolchain", b.Toolchain, now.Toolchain}, {"platform", b.Platform, now.Platform}, {"tags", tags(b), tags(now)},
	} {
		if m.was != m.is {
			return fmt.Errorf("it records %s %s, and this build has %s", m.what, m.was, m.is)
		}
	}
	return nil
}

// Compare returns the report's regressions, and how many of its functions the
// baseline does not know. Those have nothing to regress from.
func (b *Baseline) Compare(r *Report) (findings []Finding, unknown int, err error) {
	if err := b.Mismatch(NewBaseline(&Report{Toolchain: r.Toolchain, Tags: r.Tags})); err != nil {
		return nil, 0, err
	}
	if !slices.ContainsFunc(r.Packages, func(p Package) bool { return b.Packages[p.Path] != nil }) {
		return nil, 0, errors.New("it records none of these packages")
	}
	x := r.index()
	for _, f := range r.compiledFunctions() {
		if was, ok := b.Packages[f.Package][f.Symbol().Name]; ok {
			findings = append(findings, x.regressions(f, was)...)
		} else {
			unknown++
		}
	}
	return findings, unknown, nil
}

func (x *index) regressions(f *Function, was BaselineEntry) (findings []Finding) {
	add := func(kind FindingKind, at Position, format string, args ...any) {
		findings = append(findings, Finding{Kind: kind, Function: f.Name, Position: at, Message: fmt.Sprintf(format, args...)})
	}
	now := x.entry(f)
	if was.Inlinable && !now.Inlinable {
		add(FindingLostInlining, Position{File: f.File, Line: f.Line}, "%s is no longer inlinable: %s", f.Name, f.whyNot())
	}
	for _, c := range x.ownCalls(f) {
		// A call that was deleted is no loss, and neither is one that was added.
		if !c.Inlined && now.Inlines[c.Callee] < was.Inlines[c.Callee] && now.Calls[c.Callee] > was.Calls[c.Callee] {
			add(FindingLostInlining, c.written(), "%s is no longer inlined into %s: %s", c.Callee, f.Name, c.Reason)
		}
	}
	// A message quotes the source, so only the total tells a new escape from a renamed one.
	before := 0
	for _, n := range was.Escapes {
		before += n
	}
	if escapes := x.escapes[f.id()]; len(escapes) > before {
		for _, n := range escapes {
			if now.Escapes[escapeKey(n)] > was.Escapes[escapeKey(n)] {
				add(FindingNewEscape, n.Position, "%s has %s, up from %d: %s", f.Name, Count(len(escapes), "escape"), before, n.Message)
			}
		}
	}
	if now.BoundsChecks > was.BoundsChecks {
		// Nothing tells which of them are the new ones.
		for _, n := range x.boundsChecks[f.id()] {
			add(FindingNewBoundsCheck, n.Position, "%s has %s, up from %d", f.Name, Count(now.BoundsChecks, "bounds check"), was.BoundsChecks)
		}
	}
	return findings
}

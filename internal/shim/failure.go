package shim

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/optbuild/optbuild/internal/cache"
	"github.com/optbuild/optbuild/internal/compiler"
	"github.com/optbuild/optbuild/internal/process"
	"github.com/optbuild/optbuild/internal/selection"
)

// fail prints why a compile failed, and returns err.
func (c *compilation) fail(output []byte, err error) error {
	exit, ran := errors.AsType[*process.Exit](err)
	if refusals := compiler.Refusals(output); len(refusals) > 0 {
		output = c.nameRules(refusals)
	} else if ran && exit.Signal == 0 && c.rewritten {
		// Errors in the user's code must read as they do under go, so let go's own command tell them.
		if plain, plainErr := c.capture(c.tool, c.args, nil); plainErr != nil {
			output, err = plain, plainErr
		}
	}
	_, _ = c.out.Write(c.mirror.hide(output)) // the compile has failed either way
	return err
}

func (c *compilation) nameRules(refusals []compiler.Refusal) []byte {
	notes, _ := selection.FindNotes(c.manifest) // the unit came from the same manifest
	var mistakes []string
	for _, refusal := range refusals {
		note := selection.Note{FullName: refusal.Func.Package + "." + refusal.Func.Name, Rule: "optbuild"}
		if i := slices.IndexFunc(notes.Forced, func(n selection.Note) bool { return n.Func == refusal.Func }); i >= 0 {
			note = notes.Forced[i]
		}
		mistakes = append(mistakes, fmt.Sprintf("%s: %s cannot have inline = \"always\": %s\n", note.Rule, note.FullName, refusal.Reason))
	}
	slices.Sort(mistakes)
	return []byte(strings.Join(slices.Compact(mistakes), ""))
}

// withFallbacks adds to the news that there can be no hooked compiler the rules that need none.
func (c *compilation) withFallbacks(err error) error {
	if _, unfit := errors.AsType[*compiler.UnfitError](err); !unfit {
		return err
	}
	notes, _ := selection.FindNotes(c.manifest) // the unit came from the same manifest
	for _, rule := range notes.Forcing {
		err = fmt.Errorf("%w\n%s: nothing but the hooks can give inline = \"always\"; remove it", err, rule)
	}
	if len(notes.Fallbacks) == 0 {
		return err
	}
	return fmt.Errorf("%w\nThe stock compiler can treat a whole package instead. In place of the rules that need the hooks, write:\n[packages]\n%s",
		err, strings.Join(notes.Fallbacks, "\n"))
}

// link runs the linker, and names the rules behind a nosplit overflow, which only it can find.
func (c *call) link() error {
	manifest, _, err := cache.ReadPublished(c.Manifest)
	if err != nil {
		return err
	}
	notes, err := selection.FindNotes(manifest)
	if err != nil || len(notes.Nosplit)+len(notes.Forcing) == 0 {
		return c.passThrough()
	}
	output, err := c.capture(c.tool, c.args, nil)
	if err != nil && bytes.Contains(output, []byte("nosplit stack over")) {
		output = append(output, blameOverflow(string(output), notes)...)
	}
	_, writeErr := c.out.Write(output)
	return cmp.Or(err, writeErr)
}

// blameOverflow returns a line for each rule that may be behind the linker's complaint.
func blameOverflow(complaint string, notes selection.Notes) (lines []byte) {
	// The linker lists each function of the chain with its ABI in angle brackets.
	listed := func(fullName string) bool {
		name, _, generic := strings.Cut(fullName, "[")
		return strings.Contains(complaint, name+"<") || generic && strings.Contains(complaint, name+"[")
	}
	for _, note := range notes.Nosplit {
		if listed(note.FullName) || listed(note.TestName) {
			lines = fmt.Appendf(lines, "%s: %s is marked go:nosplit, and under this rule its stack no longer fits; remove the rule, or make an exception for it\n", note.Rule, note.FullName)
		}
	}
	if lines != nil {
		return lines
	}
	// An inlined function has no symbol for the linker to list.
	for _, rule := range notes.Forcing {
		lines = fmt.Appendf(lines, "%s: inline = \"always\" adds a function's frame to its callers'; if a go:nosplit function above is one, remove the rule, or give that caller noinline_calls\n", rule)
	}
	return lines
}

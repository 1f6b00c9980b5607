package verify

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/fatih/color"
)

// shownFunctions is how many of one rule's functions the text names.
const shownFunctions = 5

// WriteText writes a verdict for the policy and for each rule, with the
// functions that decide it. Unused rules are only counted.
func WriteText(w io.Writer, r *Result, colored bool) error {
	out := bufio.NewWriter(w)
	line := func(v Verdict, format string, args ...any) {
		pen := color.New(map[Verdict]color.Attribute{Holds: color.FgGreen, Violated: color.FgRed, Unknown: color.FgYellow}[v])
		if pen.DisableColor(); colored && v != "" {
			pen.EnableColor()
		}
		fmt.Fprintln(out, pen.Sprintf("%-15s", v.words()), printable(fmt.Sprintf(format, args...)))
	}

	debugInfo := "with DWARF"
	if !r.DWARF {
		debugInfo = "without DWARF"
	}
	fmt.Fprintf(out, "%s\n\n", printable(fmt.Sprintf("%s, %s, %s", r.Package, r.Toolchain, debugInfo)))
	line(r.Policy.Verdict, "policy: %s", r.Policy.Message)
	counts := map[Verdict]int{}
	for _, rule := range r.Rules {
		if counts[rule.Verdict]++; rule.Verdict == Unused {
			continue
		}
		heading := fmt.Sprintf("%s: %s { %s }", rule.Origin, rule.Target, rule.Settings)
		if rule.Reason != "" {
			heading += " (" + rule.Reason + ")"
		}
		line(rule.Verdict, "%s", heading)
		for _, detail := range rule.details() {
			line("", "  %s", detail)
		}
	}
	fmt.Fprintf(out, "\nRules: %d hold, %d violated, %d cannot be told, %d unused.\n", counts[Holds], counts[Violated], counts[Unknown], counts[Unused])
	return out.Flush()
}

func (v Verdict) words() string {
	if v == Unknown {
		return "cannot be told"
	}
	return string(v)
}

func (r *RuleResult) details() (lines []string) {
	single := len(r.Functions)+len(r.Absent) == 1
	if single && len(r.Absent) == 1 {
		return []string{r.Absent[0] + ": " + absent.text}
	}
	if !single {
		lines = append(lines, fmt.Sprintf("functions: %d hold, %d violated, %d cannot be told, %d not in the binary",
			r.count(Holds), r.count(Violated), r.count(Unknown), len(r.Absent)))
		if r.Verdict == Holds {
			return lines
		}
	}
	shown := 0
	for _, f := range r.Functions {
		if f.Verdict != r.Verdict {
			continue
		}
		if shown++; shown > shownFunctions {
			return append(lines, "… --format json lists the others")
		}
		lines = append(lines, f.Name+": "+f.Message)
	}
	return lines
}

// printable keeps the names in a stranger's binary from driving the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

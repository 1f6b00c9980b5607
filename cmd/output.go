package cmd

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/optbuild/optbuild/internal/audit"
	"github.com/optbuild/optbuild/internal/goargs"
	"github.com/optbuild/optbuild/internal/suggest"
	"github.com/optbuild/optbuild/internal/ui"
	"github.com/optbuild/optbuild/report"
)

// An output is the form and the place of a report.
type output struct{ format, path string }

func addOutputFlags(c *cobra.Command) *output {
	out := new(output)
	c.Flags().StringVar(&out.format, "format", "text", "write `text`, json, sarif or html")
	c.Flags().StringVar(&out.path, "output", "", "write to `FILE`, not to standard output")
	return out
}

func (o *output) check(inv *goargs.Invocation) error {
	// Go's flags of these names would be ignored in silence.
	for _, flag := range inv.Flags {
		if flag.Name == "o" {
			return usagef("-o is for a binary; write --output FILE")
		} else if flag.Name == "json" && o.format == "text" {
			return usagef("-json is for go's own output; write --format json")
		}
	}
	if formats := []string{"text", "json", "sarif", "html"}; !slices.Contains(formats, o.format) {
		return usagef("unknown format %q; %s", o.format, suggest.Hint(o.format, formats))
	}
	return nil
}

// write writes an audit's report. Each command has its own text.
func (o *output) write(c *cobra.Command, a *audit.Audit, text func(io.Writer, *report.Report, report.Style) error) (err error) {
	w := c.OutOrStdout()
	if o.path != "" && o.path != "-" {
		f, createErr := os.Create(o.path)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, f.Close()) }()
		w = f
	}
	switch o.format {
	case "json":
		return report.WriteJSON(w, a.Report)
	case "sarif":
		return report.WriteSARIF(w, a.Report, a.ReadFile)
	case "html":
		return report.WriteHTML(w, a.Report, a.ReadFile)
	}
	return text(w, a.Report, styleOf(w))
}

func styleOf(w io.Writer) report.Style { return report.Style{Color: ui.WantsColor(w)} }

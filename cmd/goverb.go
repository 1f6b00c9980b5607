package cmd

import (
	"github.com/spf13/cobra"

	"github.com/optbuild/optbuild/internal/build"
	"github.com/optbuild/optbuild/internal/goargs"
)

// isGoVerb reports whether a verb is one of go's that compile.
func isGoVerb(verb string) bool {
	return verb == "build" || verb == "install" || verb == "run" || verb == "test"
}

func newGoVerb(verb, operands, short string) *cobra.Command {
	c := &cobra.Command{
		Use:   verb + " [flags] [go flags] " + operands,
		Short: short,
		Long:  short + `. It takes all that "go ` + verb + `" does; see "go help ` + verb + `".`,
	}
	summary := c.Flags().Bool("report", false, "first print the inlining summary on standard error")
	return takingGoFlags(c, func(c *cobra.Command, inv *goargs.Invocation) error {
		opts := buildOptions(c)
		if *summary {
			opts.Notify = withoutRepeats(opts.Notify)
			printSummary(c, inv, opts)
		}
		project, err := build.Open(c.Context(), inv, opts)
		if err != nil {
			return err
		}
		defer project.Close()
		return project.Run(c.Context(), true)
	})
}

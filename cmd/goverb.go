package cmd

import (
	"github.com/spf13/cobra"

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
	return takingGoFlags(c, func(c *cobra.Command, inv *goargs.Invocation) error {
		project, err := openProject(c, inv)
		if err != nil {
			return err
		}
		defer project.Close()
		return project.Run(c.Context(), true)
	})
}

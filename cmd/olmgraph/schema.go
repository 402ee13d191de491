package main

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/project"
)

func init() { register(groupRelease, newSchema) }

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of olmgraph.yaml, for editors",
		Long: `Schema prints the JSON Schema of olmgraph.yaml. An editor that uses the YAML
language server completes and checks the file if its first line is:

  # yaml-language-server: $schema=olmgraph.schema.json`,
		Example: "  olmgraph schema > olmgraph.schema.json",
		Args:    positional,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), project.Schema())
			return err
		},
	}
}

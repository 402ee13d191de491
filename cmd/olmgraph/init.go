package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/project"
)

func init() { register(groupRelease, newInit) }

func newInit() *cobra.Command {
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write olmgraph.yaml for the repository that is here",
		Long: `Init finds the templates, catalogs and bundles in and below the working directory
by their content, and pairs them by their images. It reads OpenShift versions from
names such as v4.17 and catalog-4-17, or from a Dockerfile's base image.

It says what it guessed and what it left out, contacts no registry, and never
overwrites a file.`,
		Example: `  olmgraph init
  olmgraph init && olmgraph build --check --offline`,
		Args: positional,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, err := os.Lstat(project.FileName); err == nil && !dryRun {
				return fmt.Errorf("%s exists already; to see what init would write, use --dry-run", project.FileName)
			}
			proposal, err := project.Propose(cmd.Context())
			if err != nil {
				return err
			}
			w := cmd.OutOrStdout()
			if dryRun {
				_, err = w.Write(proposal.Text)
				w = cmd.ErrOrStderr()
			} else {
				err = build.Write(cmd.Context(), []build.File{{Path: project.FileName, New: proposal.Text}})
			}
			if err != nil {
				return err
			}
			sayAll(w, "Guessed:", proposal.Guessed)
			sayAll(w, "Left out:", proposal.LeftOut)
			if !dryRun {
				say(w, "Wrote %s. To see whether it describes what is here, run olmgraph build --check --offline.", project.FileName)
			}
			return nil
		},
	}
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "print the file, and write nothing")
	return cmd
}

func sayAll(w io.Writer, heading string, sentences []string) {
	if len(sentences) > 0 {
		say(w, "%s", heading)
	}
	for _, s := range sentences {
		say(w, "  %s", s)
	}
}

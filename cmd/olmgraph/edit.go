package main

import (
	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// editHelp closes the help of every command that edits a catalog.
const editHelp = `

CATALOG is a directory or a file. Only what the edit concerns is changed, and
nothing is if that would add an error. A repeated edit changes nothing.`

// editFlags are the flags of every command that edits a catalog.
type editFlags struct {
	dryRun  bool
	against string
}

// addAgainst is for a command that must know which bundles have shipped.
func (f *editFlags) addAgainst(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.against, "against", "", "the published `catalog`, which tells what has shipped")
}

func (f *editFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the diff, and write nothing")
}

// apply makes an edit, and prints what it means for clusters.
func (f *editFlags) apply(cmd *cobra.Command, ref string, e edit.Edit, o build.Options) error {
	options := edit.Options{Build: o, DryRun: f.dryRun, Waiting: waitingFor(cmd, ref)}
	if f.against != "" {
		published, err := openBaseline(cmd, f.against)
		if err != nil {
			return err
		}
		// What cannot be read may be the very bundle.
		if err := requireWhole(cmd, published); err != nil {
			return err
		}
		options.Published = published
	}
	r, err := edit.Apply(cmd.Context(), ref, e, options)
	if err != nil {
		return err
	}
	if err := showFindings(cmd, r.Findings); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.dryRun {
		for _, file := range r.Files {
			showDiff(out, disk.Change(file))
		}
	}
	switch {
	case r.Refused():
		say(cmd.ErrOrStderr(), "%s is unchanged: the edit is refused, with %s.", ref, printable.Count(finding.Count(r.Findings, finding.Error), "error"))
		return errFindings
	case len(r.Files) == 0:
		say(out, "%s is unchanged: there is nothing to do.", ref)
		return nil
	}
	if err := showImpact(out, r.Before, r.After); err != nil {
		return err
	}
	if f.dryRun {
		say(out, "Would change %s; nothing was written.", pathsOf(r.Files))
	} else {
		say(out, "Changed %s.", pathsOf(r.Files))
	}
	return nil
}

// simpleEdit holds the flags of an edit that reads no bundle.
type simpleEdit struct {
	editFlags
}

func (f *simpleEdit) add(cmd *cobra.Command, pkg *string) {
	f.editFlags.add(cmd)
	addConfigFlag(cmd)
	cmd.Flags().StringVar(pkg, "package", "", "the package's `name`, where there is more than one that it could be")
}

func (f *simpleEdit) run(cmd *cobra.Command, ref string, e edit.Edit) error {
	if err := checkEditable(cmd, ref); err != nil {
		return err
	}
	p, err := loadProject(cmd)
	if err != nil {
		return err
	}
	return f.apply(cmd, ref, e, p.Options)
}

func waitingFor(cmd *cobra.Command, path string) func() {
	return func() { say(cmd.ErrOrStderr(), "Waiting for another process that is changing %s.", path) }
}

// pathsOf lists the files, and marks those that are new or deleted.
func pathsOf(files []build.File) string {
	paths := make([]string, len(files))
	for i, f := range files {
		switch {
		case f.New == nil:
			paths[i] = f.Path + " (deleted)"
		case f.Old == nil:
			paths[i] = f.Path + " (new)"
		default:
			paths[i] = f.Path
		}
	}
	return printable.List(paths)
}

package main

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/project"
)

// editHelp closes the help of every command that edits a catalog.
const editHelp = `

CATALOG is a directory or a file, or a basic or semver template. Leave it out
with --target or --all-targets, which edit the targets of olmgraph.yaml. The
catalogs that are built from a template change with it. The channels of a semver
template are its tiers: Candidate, Fast and Stable.

Only what the edit concerns is changed, and nothing is if that would add an
error. A repeated edit changes nothing.`

const (
	flagAllTargets = "all-targets"
	flagOutputDir  = "output-dir"
)

// editFlags are the flags of every command that edits a catalog.
type editFlags struct {
	options    project.EditOptions
	allTargets bool
	against    string
}

// addAgainst is for a command that must know which bundles have shipped.
func (f *editFlags) addAgainst(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.against, "against", "", "the published `catalog`, which tells what has shipped (default from "+project.FileName+")")
}

func (f *editFlags) add(cmd *cobra.Command) {
	cmd.Args = func(cmd *cobra.Command, args []string) error { return positional(cmd, f.arguments(args)) }
	cmd.Flags().BoolVar(&f.options.DryRun, "dry-run", false, "show the diff, and write nothing")
	cmd.Flags().BoolVar(&f.allTargets, flagAllTargets, false, "edit every target of "+project.FileName+", in place of CATALOG")
	cmd.Flags().StringVar(&f.options.Output, flagOutputDir, "", "with a template, the `folder` of the catalog that is built from it")
	addTargetFlag(cmd, &f.options.Targets)
	addSupplyFlag(cmd)
	addOfflineFlag(cmd)
	addPullFlag(cmd, "the hops that the edit adds")
}

func (f *editFlags) onTargets() bool { return f.allTargets || len(f.options.Targets) > 0 }

// arguments returns those of the Use line, with an empty CATALOG if targets take its place.
func (f *editFlags) arguments(args []string) []string {
	if f.onTargets() {
		return append([]string{""}, args...)
	}
	return args
}

// open checks the CATALOG argument against the flags, and reads the settings.
func (f *editFlags) open(cmd *cobra.Command, ref string) (*project.Project, error) {
	if f.allTargets && len(f.options.Targets) > 0 {
		return nil, usagef("give --target or --all-targets, not both")
	}
	if f.onTargets() {
		if err := refuseFlags(cmd, "on targets, each of which has its own", flagOutputDir, flagBundleObjects); err != nil {
			return nil, err
		}
		return loadProject(cmd)
	}
	in, err := openOnDisk(cmd, ref, source.Catalog, source.Template)
	if err != nil {
		return nil, err
	}
	if in.Kind == source.Template {
		f.options.Template = ref
	} else if err := refuseFlags(cmd, "on a catalog, only on a template", flagOutputDir, flagCatalog); err != nil {
		return nil, err
	}
	return loadProject(cmd)
}

// apply makes an edit to what open has accepted, and prints what it means for clusters.
func (f *editFlags) apply(cmd *cobra.Command, ref string, e edit.Edit, p *project.Project) (err error) {
	var r *project.Edited
	if !f.onTargets() && f.options.Template == "" {
		r, err = f.applyToCatalog(cmd, ref, e, p)
	} else {
		r, err = f.applyToProject(cmd, ref, e, p)
	}
	if err != nil {
		return err
	}
	return f.show(cmd, cmp.Or(ref, "The project"), r)
}

func (f *editFlags) applyToProject(cmd *cobra.Command, ref string, e edit.Edit, p *project.Project) (_ *project.Edited, err error) {
	o := f.options
	o.Catalogs, o.Waiting = supplyCatalogs(cmd), waitingFor(cmd, cmp.Or(ref, "the catalogs"))
	if f.against != "" {
		if o.Against, err = openPublished(cmd, f.against); err != nil {
			return nil, err
		}
	}
	return p.Edit(cmd.Context(), openerOf(cmd), e, o)
}

func (f *editFlags) applyToCatalog(cmd *cobra.Command, ref string, e edit.Edit, p *project.Project) (*project.Edited, error) {
	options := edit.Options{Build: p.Options, DryRun: f.options.DryRun, Waiting: waitingFor(cmd, ref)}
	against := f.against
	if against == "" && assumesUnshipped(e) {
		against = publishedOf(p, ref)
	}
	if against != "" {
		published, err := openBaseline(cmd, against)
		if err != nil {
			return nil, err
		}
		// What cannot be read may be the very bundle.
		if err := requireWhole(cmd, published); err != nil {
			return nil, err
		}
		options.Published = published
	}
	r, err := edit.Apply(cmd.Context(), ref, e, options)
	if err != nil {
		return nil, err
	}
	return &project.Edited{Changes: []project.Change{{Before: r.Before, After: r.After}}, Files: r.Files, Findings: r.Findings}, nil
}

func assumesUnshipped(e edit.Edit) bool {
	add, _ := e.(edit.Add)
	remove, _ := e.(edit.Remove)
	return add.Overwrite || remove.Unpublished
}

// publishedOf returns the baseline that the settings give a catalog, if any.
func publishedOf(p *project.Project, ref string) string {
	for _, t := range p.Targets {
		if disk.Within(t.Output, ref) {
			return t.Published
		}
	}
	return p.Published
}

func (f *editFlags) show(cmd *cobra.Command, subject string, r *project.Edited) error {
	showUnchecked(cmd.ErrOrStderr(), finding.Checked{Unchecked: r.Passed})
	if err := showFindings(cmd, r.Findings); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	if f.options.DryRun {
		for _, file := range r.Files {
			showDiff(out, disk.Change(file))
		}
	}
	switch {
	case r.Refused():
		say(cmd.ErrOrStderr(), "%s is unchanged: the edit is refused, with %s.", subject, printable.Count(finding.Count(r.Findings, finding.Error), "error"))
		return errFindings
	case len(r.Files) == 0:
		say(out, "%s is unchanged: there is nothing to do.", subject)
		return nil
	}
	if err := showChanges(out, r.Changes); err != nil {
		return err
	}
	if f.options.DryRun {
		say(out, "Would change %s; nothing was written.", changedPaths(r))
	} else {
		say(out, "Changed %s.", changedPaths(r))
	}
	return nil
}

// showChanges prints the impact on each catalog, once for those that have the same.
func showChanges(w io.Writer, changes []project.Change) error {
	var impacts []string
	targets := map[string][]string{}
	for _, change := range changes {
		var text bytes.Buffer
		if err := report.ImpactText(&text, diff.Between(change.Before, change.After), useColor(w)); err != nil {
			return err
		}
		if !slices.Contains(impacts, text.String()) {
			impacts = append(impacts, text.String())
		}
		if name := change.Target.Name; name != "" {
			targets[text.String()] = append(targets[text.String()], name)
		}
	}
	for _, impact := range impacts {
		if names := targets[impact]; len(names) > 0 {
			say(w, "== %s", strings.Join(names, ", "))
		}
		if _, err := io.WriteString(w, impact); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if change.SharedTemplate != "" {
			say(w, "This concerns target %s too, as it shares %s.", change.Target.Name, change.SharedTemplate)
		}
	}
	return nil
}

// changedPaths lists the files that change. For a target it gives only the folder.
func changedPaths(r *project.Edited) string {
	if !slices.ContainsFunc(r.Changes, func(c project.Change) bool { return c.Target.Name != "" }) {
		return pathsOf(r.Files)
	}
	var paths []string
	for _, file := range r.Files {
		i := slices.IndexFunc(r.Changes, func(c project.Change) bool { return c.Target.Name != "" && disk.Within(c.Target.Output, file.Path) })
		if i < 0 {
			paths = append(paths, pathsOf([]build.File{file}))
		} else {
			paths = append(paths, r.Changes[i].Target.Output)
		}
	}
	return strings.Join(slices.Compact(paths), ", ")
}

// simpleEdit holds the flags of an edit that reads no bundle.
type simpleEdit struct {
	editFlags
}

func (f *simpleEdit) add(cmd *cobra.Command, pkg *string) {
	f.editFlags.add(cmd)
	addConfigFlag(cmd)
	cmd.Flags().String(flagImage, "", "with a template, the `pattern` that names the image of each bundle folder near it")
	cmd.Flags().StringVar(pkg, "package", "", "the package's `name`, where there is more than one that it could be")
}

func (f *simpleEdit) run(cmd *cobra.Command, args []string, e edit.Edit) error {
	ref := f.arguments(args)[0]
	p, err := f.open(cmd, ref)
	if err != nil {
		return err
	}
	if !f.onTargets() && f.options.Template == "" {
		warnOfFlags(cmd, "the argument is no template", flagImage)
	}
	return f.apply(cmd, ref, e, p)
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

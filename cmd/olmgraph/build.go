package main

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/project"
)

func init() { register(groupRelease, newBuild) }

type buildCommand struct {
	options     project.BuildOptions
	dir, format string
	perVersion  openshiftFlags
	targets     []string

	// failed is true once a package is refused or out of date, and inline once one
	// has a bundle with no image.
	failed, inline bool
	// seen spares the catalogs of several OpenShift versions their common findings.
	seen finding.Seen
	// heading is that of the last package shown.
	heading string
	// ofTargets are shown last, so that each cause can name all its targets.
	ofTargets []finding.Finding
}

func newBuild() *cobra.Command {
	var b buildCommand
	cmd := &cobra.Command{
		Use:   "build [SOURCE...]",
		Short: "Link bundles into a catalog in which every release can upgrade",
		Long: `Build renders bundles, links them into the channels that they declare, checks
the result and writes DIR/PACKAGE/catalog.yaml, or standard output.

SOURCE is a bundle's folder, a package's folder of them, a whole repository,
docker://IMAGE or git:REV:PATH, where REV may be a pattern of tags. With none,
the sources and the output, or all targets, are those of olmgraph.yaml.
A package with errors is not written, and does not stop the others.

A package that is in the output folder already is checked against what it is
there, and keeps its withdrawals, prunes, promotions and deprecations.

A SOURCE that is a file, or -, is one of opm's templates: basic, semver or
substitutes. Its bundles come from the output folder, from --catalog, or from
local folders matched through --image; only the rest are pulled.

Modes:
  semver            each entry replaces the next lower one in its channel
  semver-skippatch  a minor line's newest patch skips the older ones
  replaces          only the edges that the CSVs declare

The semver modes also bridge channels: from the head of an older channel,
changing the Subscription's channel leads on toward the newest release.`,
		Example: `  olmgraph build bundles --output-dir catalog
  olmgraph build bundles --output-dir catalog --image 'example.com/{{.Package}}-bundle:v{{.Version}}'
  olmgraph build bundles --output-dir catalog --check
  olmgraph build 'git:v*:bundle' --output-dir catalog
  olmgraph build semver.yaml bundles --image 'example.com/widget:v{{.Version}}' --offline
  olmgraph build operators/widget --openshift --output-dir catalogs`,
		Args: positional,
		RunE: b.run,
	}
	addSourceFlags(cmd)
	addRenderFlags(cmd)
	addOfflineFlag(cmd)
	addPullFlag(cmd, "the hops that the build adds")
	outputFlag(cmd, &b.format, string(catalog.YAML), string(catalog.JSON))
	cmd.Flags().StringVar(&b.dir, "output-dir", "", "write into this `folder`, not to standard output")
	cmd.Flags().BoolVar(&b.options.DryRun, "check", false, "write nothing, and fail with a diff if the folder is out of date")
	cmd.Flags().BoolVar(&b.options.Fresh, "fresh", false, "forget what the folder holds: keep no edits, and check nothing against it")
	addTargetFlag(cmd, &b.targets)
	b.perVersion.add(cmd, "write a catalog for each OpenShift version, following Red Hat's repository layout")
	cmd.Flags().BoolVar(&b.options.Strict, "strict", false, "treat warnings as errors")
	return cmd
}

func (b *buildCommand) run(cmd *cobra.Command, args []string) error {
	p, err := loadProject(cmd)
	if err != nil {
		return err
	}
	if len(args) > 0 || cmd.Flags().Changed("output-dir") {
		p.Output = b.dir
	}
	if len(args) > 0 {
		p.Sources, p.Published = args, ""
	}
	if err := useTargets(cmd, p, len(args) == 0); err != nil {
		return err
	}
	if cmd.Flags().Changed("output") {
		p.Format = catalog.Format(b.format)
	}
	jobs, err := b.jobs(cmd, p)
	if err != nil {
		return err
	}
	bar := newProgress(cmd.ErrOrStderr(), "Reading bundles")
	defer bar.clear()
	p.Options.Progress = bar.update
	b.options.Catalogs, b.options.Waiting = supplyCatalogs(cmd), waitingFor(cmd, cmp.Or(p.Output, "the catalogs"))
	b.options.Opener = openerOf(cmd)
	b.options.Metadata = cmd.Flags().Changed(flagBundleObjects)
	for outcome, err := range p.Build(cmd.Context(), b.options, jobs...) {
		bar.clear()
		if err == nil {
			err = b.show(cmd, outcome, p.Format)
		}
		if err != nil {
			return err
		}
	}
	if err := showFindings(cmd, finding.Merge(b.ofTargets)); err != nil {
		return err
	}
	if b.inline {
		say(cmd.ErrOrStderr(), "The bundles' objects are inline, which OLM v0 installs with no registry. OLM v1 needs images: see --image.")
		warnOfFlags(cmd, "the bundles have no image", flagPin, flagBundleObjects)
	}
	if b.failed {
		return errFindings
	}
	return nil
}

// jobs opens the sources, and checks that the flags suit them.
func (b *buildCommand) jobs(cmd *cobra.Command, p *project.Project) ([]project.Job, error) {
	switch {
	case len(p.Targets) > 0:
	case len(p.Sources) == 0:
		return nil, usagef("SOURCE is missing, and there are no sources in %s", cmp.Or(p.Path, project.FileName))
	case p.Output == "" && b.options.DryRun:
		return nil, usagef("--check needs --output-dir")
	case p.Output == "" && b.perVersion.asked():
		return nil, usagef("--openshift needs --output-dir, in which each version gets a folder")
	case b.perVersion.asked() && cmd.Flags().Changed(flagBundleObjects):
		return nil, usagef("with --openshift, each catalog gets the form that its version needs, so --bundle-objects has no effect")
	}
	jobs, err := p.Jobs(cmd.Context(), openerOf(cmd), b.targets...)
	if err == nil && b.perVersion.asked() {
		jobs, err = jobs[0].PerOpenShift(cmd.Context(), b.perVersion.versions...)
	}
	if err != nil {
		return nil, err
	}
	var links, renders bool
	for i, job := range jobs {
		showPassed(cmd, job.Recipe)
		if openerOf(cmd).Offline && strings.HasPrefix(job.Published, oci.Prefix) {
			say(cmd.ErrOrStderr(), "Offline, %s is compared with what it holds now, and not with %s.", job.Output, job.Published)
			jobs[i].Published = ""
		}
		if job.Name != "" && len(job.Sources) == 0 {
			say(cmd.ErrOrStderr(), "Target %s passed over: it has no template and no sources.", job.Name)
		}
		links, renders = links || !job.Recipe.UsesTemplates(), renders || job.Recipe.UsesTemplates()
	}
	if jobs[0].Output == "" && !renders {
		warnOfFlags(cmd, "there is no output folder", "fresh")
	}
	if p.Options.Mode == graph.Declared && len(p.Options.Packages) == 0 {
		warnOfFlags(cmd, "mode replaces makes no bridges", flagNoBridges)
	}
	return jobs, checkSourceFlags(cmd, links, renders)
}

// checkSourceFlags refuses the flags for linking where no bundles are linked, and
// those for templates where none is rendered.
func checkSourceFlags(cmd *cobra.Command, links, renders bool) error {
	switch {
	case !links:
		return refuseFlags(cmd, "on a template, which says itself what is linked and how", flagMode, flagExclude, flagNoBridges)
	case !renders && cmd.Flags().Changed(flagCatalog):
		return usagef("--catalog supplies the bundles of a template, and no SOURCE is one")
	}
	return nil
}

// show says what became of one package.
func (b *buildCommand) show(cmd *cobra.Command, o *project.Outcome, format catalog.Format) error {
	out, errOut := cmd.OutOrStdout(), cmd.ErrOrStderr()
	heading := headingOf(o.Target)
	if heading != b.heading && heading != "" {
		say(out, "== %s", heading)
	}
	b.heading = heading
	showOrigins(errOut, o.Origins)
	warnIfOnlyPulled(cmd, o.Origins)
	if o.Target.Name != "" {
		for _, f := range o.Findings {
			f.Targets = []string{o.Target.Name}
			b.ofTargets = append(b.ofTargets, f)
		}
	} else if err := showFindings(cmd, b.seen.Fresh(o.Findings)); err != nil {
		return err
	}
	b.failed = b.failed || o.Refused
	switch {
	case o.Refused && o.Name != "":
		say(errOut, "%s: not written: %s", o.Name, report.Tally(o.Findings))
	case o.Name == "" && len(o.Findings) == 0:
		showNothingBuilt(cmd, o)
	}
	built := o.Package
	if o.Refused || built == nil {
		return nil
	}
	b.inline = b.inline || hasInlineBundle(built)
	switch {
	case o.Target.Output == "":
		summarize(errOut, o.Built, "")
		text, err := built.Encode(cmd.Context(), cmp.Or(format, catalog.YAML))
		if err == nil {
			_, err = out.Write(text)
		}
		return err
	case len(o.Files) == 0:
		summarize(out, o.Built, fileOf(o)+" is up to date")
	case b.options.DryRun:
		b.failed = true
		for _, f := range o.Files {
			if o.Repeats[f.Path] {
				continue
			}
			showDiff(out, disk.Change(f))
			say(errOut, "%s is out of date; run the same command without --check", f.Path)
		}
	default:
		summarize(out, o.Built, "wrote "+pathsOf(o.Files))
		if o.Existing != nil {
			return showImpact(out, o.Existing, &catalog.Catalog{Packages: []*catalog.Package{built}})
		}
	}
	return nil
}

// fileOf returns the file that holds the package's olm.package, or else its folder.
func fileOf(o *project.Outcome) string {
	if o.Existing != nil {
		return o.Existing.Package(o.Name).Pos.File
	}
	return filepath.Join(o.Target.Output, o.Name)
}

func showNothingBuilt(cmd *cobra.Command, o *project.Outcome) {
	if len(o.Target.OpenShift) > 0 {
		say(cmd.OutOrStdout(), "No bundle is for this version.")
	} else {
		say(cmd.ErrOrStderr(), "Nothing is built, as every bundle is left out.")
	}
}

package main

import (
	"cmp"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/config"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupRelease, newBuild) }

type buildCommand struct {
	bundleFlags
	dir, format          string
	check, strict, fresh bool
	catalogs             []string
	perVersion           openshiftFlags

	failed, inline bool
	emitted        int
	seen           map[sighting]bool
}

func newBuild() *cobra.Command {
	b := buildCommand{seen: map[sighting]bool{}}
	cmd := &cobra.Command{
		Use:   "build [SOURCE...]",
		Short: "Link bundles into a catalog in which every release can upgrade",
		Long: `Build renders bundles, links them into the channels that they declare, checks
the result and writes DIR/PACKAGE/catalog.yaml, or standard output.

SOURCE is a bundle's folder, a package's folder of them, a whole repository or
docker://IMAGE. With none, the sources and the output are those of olmgraph.yaml.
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
  olmgraph build semver.yaml bundles --image 'example.com/widget:v{{.Version}}' --offline
  olmgraph build operators/widget --openshift --output-dir catalogs`,
		Args: positional,
		RunE: b.run,
	}
	b.add(cmd)
	outputFlag(cmd, &b.format, string(catalog.YAML), string(catalog.JSON))
	cmd.Flags().StringVar(&b.dir, "output-dir", "", "write into this `folder`, not to standard output")
	cmd.Flags().BoolVar(&b.check, "check", false, "write nothing, and fail with a diff if the folder is out of date")
	cmd.Flags().BoolVar(&b.fresh, "fresh", false, "forget what the folder holds: keep no edits, and check nothing against it")
	cmd.Flags().StringArrayVar(&b.catalogs, "catalog", nil, "take a template's bundles from this `catalog` before pulling them (repeatable)")
	b.perVersion.add(cmd, "write a catalog for each OpenShift version, following Red Hat's repository layout")
	cmd.Flags().BoolVar(&b.strict, "strict", false, "treat warnings as errors")
	return cmd
}

func (b *buildCommand) run(cmd *cobra.Command, args []string) error {
	settings, o, err := b.load(cmd)
	if err != nil {
		return err
	}
	if len(args) == 0 {
		if args = settings.SourcePaths(); len(args) == 0 {
			return usagef("SOURCE is missing, and there are no sources in %s", cmp.Or(settings.Path, config.Name))
		}
		if !cmd.Flags().Changed("output-dir") {
			b.dir = settings.OutputDir()
		}
	}
	if !cmd.Flags().Changed("output") {
		b.format = settings.Format.Value
	}
	if b.check && b.dir == "" {
		return usagef("--check needs --output-dir")
	}
	templates, args := splitTemplates(args)
	if err := b.checkFlags(cmd, templates); err != nil {
		return err
	}
	find := b.findSome
	if len(args) == 0 || b.perVersion.asked() {
		find = b.find // templates need no local bundle
	}
	sources, err := find(cmd, args)
	if err != nil {
		return err
	}
	if b.dir != "" && !b.check {
		unlock, err := disk.Lock(cmd.Context(), b.dir, waitingFor(cmd, b.dir))
		if err != nil {
			return err
		}
		defer unlock()
	}
	if !b.fresh {
		o.Over = b.dir
	}
	switch {
	case b.perVersion.asked():
		err = b.perOpenShift(cmd, args, sources, o)
	case len(templates) > 0:
		err = b.fromTemplates(cmd, templates, sources, o)
	default:
		err = b.fromBundles(cmd, sources, o)
	}
	if err != nil {
		return err
	}
	if b.inline {
		say(cmd.ErrOrStderr(), "The bundles' objects are inline, which OLM v0 installs with no registry. OLM v1 needs images: see --image.")
	}
	if b.failed {
		return errFindings
	}
	return nil
}

// checkFlags refuses flags that would have no effect.
func (b *buildCommand) checkFlags(cmd *cobra.Command, templates []string) error {
	switch {
	case b.perVersion.asked():
		return b.checkPerVersion(cmd, templates)
	case len(templates) > 0:
		return refuseLinking(cmd)
	case len(b.catalogs) > 0:
		return usagef("--catalog supplies the bundles of a template, and no SOURCE is one")
	}
	return nil
}

func (b *buildCommand) fromBundles(cmd *cobra.Command, sources []*bundle.Source, o build.Options) error {
	bar := newProgress(cmd.ErrOrStderr(), "Reading bundles")
	defer bar.clear()
	o.Progress = bar.update
	for result, err := range build.Packages(cmd.Context(), sources, o) {
		bar.clear()
		if err == nil {
			err = b.emit(cmd, result)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// sighting is a fault at one place.
type sighting struct {
	key      finding.Key
	location string
}

// unseen returns the findings that no earlier result had, as the catalogs of
// several OpenShift versions share most of theirs.
func (b *buildCommand) unseen(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool {
		s := sighting{f.Key(), f.Location()}
		again := b.seen[s]
		b.seen[s] = true
		return again
	})
}

// emit reports on one package, and writes it if it is sound.
func (b *buildCommand) emit(cmd *cobra.Command, r *build.Result) error {
	b.emitted++
	var text []byte
	var files []build.File
	var err error
	switch {
	case r.Failed() || r.Package == nil:
	case b.dir == "":
		text, err = r.Package.Encode(cmd.Context(), cmp.Or(catalog.Format(b.format), catalog.YAML))
	default:
		files, err = r.Files(cmd.Context(), b.dir, catalog.Format(b.format))
	}
	if err != nil {
		return err
	}
	if err := showFindings(cmd, b.unseen(r.Findings)); err != nil {
		return err
	}
	if verdict(r.Findings, b.strict) != nil {
		if b.failed = true; r.Name != "" {
			say(cmd.ErrOrStderr(), "%s: not written: %s", r.Name, report.Tally(r.Findings))
		}
		return nil
	}
	if r.Package == nil {
		return nil
	}
	b.inline = b.inline || slices.ContainsFunc(r.Package.Bundles, func(b *catalog.Bundle) bool { return b.Image == "" })

	out := cmd.OutOrStdout()
	switch {
	case b.dir == "":
		summarize(cmd.ErrOrStderr(), r, "")
		_, err = out.Write(text)
	case len(files) == 0:
		summarize(out, r, b.pathOf(r)+" is up to date")
	case b.check:
		b.failed = true
		for _, f := range files {
			showDiff(out, disk.Change(f))
			say(cmd.ErrOrStderr(), "%s is out of date; run the same command without --check", f.Path)
		}
	default:
		if err = build.Write(cmd.Context(), files); err == nil {
			summarize(out, r, "wrote "+pathsOf(files))
			err = showRebuild(out, r)
		}
	}
	return err
}

// pathOf returns the file that holds the package's olm.package.
func (b *buildCommand) pathOf(r *build.Result) string {
	if r.Existing != nil {
		return r.Existing.Package(r.Name).Pos.File
	}
	return filepath.Join(b.dir, r.Name, "catalog."+cmp.Or(b.format, string(catalog.YAML)))
}

// showRebuild prints what a build over an existing package changes for clusters.
func showRebuild(w io.Writer, r *build.Result) error {
	if r.Existing == nil {
		return nil
	}
	return showImpact(w, r.Existing, &catalog.Catalog{Packages: []*catalog.Package{r.Package}})
}

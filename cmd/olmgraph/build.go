package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/internal/disk"
	"github.com/olmgraph/olmgraph/internal/report"
)

func init() { register(groupRelease, newBuild) }

type buildCommand struct {
	bundleFlags
	dir, format   string
	check, strict bool

	failed, inline bool
}

func newBuild() *cobra.Command {
	var b buildCommand
	cmd := &cobra.Command{
		Use:   "build SOURCE...",
		Short: "Link bundles into a catalog in which every release can upgrade",
		Long: `Build renders bundles, links them into the channels that they declare, checks
the result and writes DIR/PACKAGE/catalog.yaml, or standard output.

SOURCE is a bundle's folder, a package's folder of them or a whole repository.
A package with errors is not written, and does not stop the others.

Modes:
  semver            each entry replaces the next lower one in its channel
  semver-skippatch  a minor line's newest patch skips the older ones
  replaces          only the edges that the CSVs declare

The semver modes also bridge channels: from the head of an older channel,
changing the Subscription's channel leads on toward the newest release.`,
		Example: `  olmgraph build bundles --output-dir catalog
  olmgraph build bundles --output-dir catalog --image 'example.com/{{.Package}}-bundle:v{{.Version}}'
  olmgraph build bundles --output-dir catalog --check`,
		Args: positional,
		RunE: b.run,
	}
	b.add(cmd)
	outputFlag(cmd, &b.format, string(catalog.YAML), string(catalog.JSON))
	cmd.Flags().StringVar(&b.dir, "output-dir", "", "write into this `folder`, not to standard output")
	cmd.Flags().BoolVar(&b.check, "check", false, "write nothing, and fail with a diff if the folder is out of date")
	cmd.Flags().BoolVar(&b.strict, "strict", false, "treat warnings as errors")
	return cmd
}

func (b *buildCommand) run(cmd *cobra.Command, args []string) error {
	if b.check && b.dir == "" {
		return usagef("--check needs --output-dir")
	}
	o, err := b.buildOptions()
	if err != nil {
		return err
	}
	sources, err := findBundles(cmd, args)
	if err != nil {
		return err
	}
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
	if b.inline {
		say(cmd.ErrOrStderr(), "The bundles' objects are inline, which OLM v0 installs with no registry. OLM v1 needs images: see --image.")
	}
	if b.failed {
		return errFindings
	}
	return nil
}

// emit reports on one package, and writes it if it is sound.
func (b *buildCommand) emit(cmd *cobra.Command, r *build.Result) error {
	var file build.File
	var err error
	switch {
	case r.Failed() || r.Package == nil:
	case b.dir == "":
		file.New, err = r.Package.Encode(cmd.Context(), catalog.Format(b.format))
	default:
		file, err = r.File(cmd.Context(), b.dir, catalog.Format(b.format))
	}
	if err != nil {
		return err
	}
	if err := showFindings(cmd, r.Findings); err != nil {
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
		_, err = out.Write(file.New)
	case file.Current():
		summarize(out, r, file.Path+" is up to date")
	case b.check:
		b.failed = true
		showDiff(out, disk.Change(file))
		say(cmd.ErrOrStderr(), "%s is out of date; run the same command without --check", file.Path)
	default:
		if err = file.Write(cmd.Context()); err == nil {
			summarize(out, r, "wrote "+file.Path)
		}
	}
	return err
}

package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/edit"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupCluster, newFilter) }

const formatImageSet = "imageset"

type filterFlags struct {
	edit.Filter
	packages, channels, dumps []string
	imageSet, dir, format     string
	overwrite, strict         bool
}

func newFilter() *cobra.Command {
	var f filterFlags
	cmd := &cobra.Command{
		Use:   "filter CATALOG (--package NAME[@RANGE]... | --imageset FILE | -f DUMP...)",
		Short: "Make a smaller catalog, for a mirror",
		Long: `Filter makes a smaller catalog out of another: of some packages, of what an
oc-mirror ImageSetConfiguration names, or of all that some clusters need to reach
the heads of their channels. It copies no images; list --images names them.

It never adds an edge, and blobs that stay are unchanged. It keeps dependencies,
and the bundles without which a version would be stranded or a channel would
have two heads, and says which and why. The result goes to standard output, or
to --output-dir. With -o imageset it is an ImageSetConfiguration.

With both --imageset and -f it checks instead: it applies the file as oc-mirror
would, and reports each cluster that would be stranded and each dependency that
would be missing.

` + fleetHelp + "\n\n" + catalogHelp,
		Example: `  olmgraph filter catalog --package widget --package 'gadget@>=1.2.0 <2.0.0' --output-dir mirror
  olmgraph filter catalog --package widget/stable --heads
  olmgraph filter docker://example.com/index:v4.18 -f east.yaml -f west.yaml -o imageset
  olmgraph filter catalog --imageset imageset.yaml -f east.yaml`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error { return f.run(cmd, args[0]) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&f.packages, "package", nil, "keep this package, as `name[/channel][@range]`; may be repeated")
	flags.StringArrayVar(&f.channels, "channel", nil, "keep only this `channel` of the packages; may be repeated")
	flags.BoolVar(&f.Heads, "heads", false, "keep only the newest of what is selected in each channel")
	flags.StringVar(&f.imageSet, "imageset", "", "keep what this ImageSetConfiguration `file` names")
	flags.StringArrayVarP(&f.dumps, "filename", "f", nil, "keep what the clusters of this `dump` need; may be repeated")
	flags.StringVar(&f.Source, "source", "", "follow only the Subscriptions to the CatalogSource of this `name`")
	flags.StringVar(&f.Image, "catalog-image", "", "the catalog's `image` in an ImageSetConfiguration (default: that of a docker:// CATALOG)")
	flags.StringVar(&f.dir, "output-dir", "", "write the catalog to this `folder`, a file for each package")
	flags.BoolVar(&f.overwrite, "overwrite", false, "replace the catalog that --output-dir holds")
	flags.BoolVar(&f.strict, "strict", false, "fail on warnings too")
	choiceFlag(cmd, &f.format, "output", "o", "format, by default the catalog's own; a check prints text or json", "yaml", "json", formatImageSet, "text")
	addCatalogFlags(cmd)
	addOfflineFlag(cmd)
	return cmd
}

func (f *filterFlags) checks() bool { return f.imageSet != "" && len(f.dumps) > 0 }

func (f *filterFlags) checkUsage(cmd *cobra.Command, ref string) error {
	onlyChecks := f.checks() && f.dir == ""
	inputs := append([]string{ref, f.imageSet}, f.dumps...)
	switch {
	case len(f.packages)+len(f.channels)+len(f.dumps) == 0 && f.imageSet == "" && !f.Heads:
		return usagef("say what to keep, with --package, --channel, --heads, --imageset or -f")
	case f.imageSet != "" && len(f.packages)+len(f.channels) > 0:
		return usagef("--imageset says what to keep, so it takes no --package or --channel")
	case len(f.dumps) > 0 && len(f.channels) > 0 && len(f.packages) == 0:
		return usagef("clusters have channels of their own, so with -f a --channel needs a --package")
	case len(slices.DeleteFunc(inputs, func(ref string) bool { return ref != source.Stdin })) > 1:
		return usagef("standard input can stand for only one argument")
	case f.format == formatImageSet && f.dir != "":
		return usagef("an ImageSetConfiguration goes to standard output, so -o imageset takes no --output-dir")
	case onlyChecks && f.format != "" && f.format != "text" && f.format != "json":
		return usagef("--imageset with -f is a check, which prints text or json")
	case !onlyChecks && f.format == "text":
		return usagef("-o text is for a check; a catalog is yaml or json")
	}
	if f.dir == "" {
		warnOfFlags(cmd, "there is no --output-dir", "overwrite")
	}
	if len(f.dumps) == 0 {
		warnOfFlags(cmd, "there is no -f", "source")
	}
	if onlyChecks {
		warnOfFlags(cmd, "a check applies the file as oc-mirror would", "heads")
	}
	return nil
}

func (f *filterFlags) run(cmd *cobra.Command, ref string) error {
	if err := f.checkUsage(cmd, ref); err != nil {
		return err
	}
	if err := f.readSelection(cmd); err != nil {
		return err
	}
	if image, ok := strings.CutPrefix(ref, oci.Prefix); ok {
		f.Image = cmp.Or(f.Image, image)
	}
	c, err := readCatalog(cmd, ref)
	if err != nil {
		return err
	}
	if err := f.pickPackages(c); err != nil {
		return err
	}
	if f.checks() {
		if err := f.check(cmd, c); err != nil || f.dir == "" {
			return err
		}
	}
	result, err := f.Apply(cmd.Context(), c)
	if err != nil {
		return err
	}
	return f.write(cmd, c, result)
}

func (f *filterFlags) readSelection(cmd *cobra.Command) (err error) {
	if len(f.dumps) > 0 {
		if f.Clusters, err = readFleet(cmd, f.dumps); err != nil {
			return err
		}
	}
	switch f.imageSet {
	case "":
	case source.Stdin:
		f.ImageSet = &catalog.File{Name: "<stdin>"}
		f.ImageSet.Data, err = disk.ReadStream(cmd.InOrStdin(), f.ImageSet.Name)
	default:
		f.ImageSet = &catalog.File{Name: f.imageSet}
		f.ImageSet.Data, err = disk.Read(f.imageSet)
	}
	return err
}

// pickPackages turns --package and --channel into Picks. A --channel holds for the
// packages that name none of their own, and each need have only one of them.
func (f *filterFlags) pickPackages(c *catalog.Catalog) error {
	if len(f.packages) == 0 && len(f.dumps) == 0 && f.imageSet == "" {
		f.Picks = []edit.Pick{{Channels: f.channels}}
		return nil
	}
	unused := slices.Clone(f.channels)
	for _, text := range f.packages {
		name, versions, hasRange := strings.Cut(text, "@")
		name, channel, hasChannel := strings.Cut(name, "/")
		if name == "" || hasRange && versions == "" || hasChannel && channel == "" {
			return usagef("--package %s is not NAME[/CHANNEL][@RANGE]", printable.Shell(text))
		}
		p, err := pickPackage(c, name)
		if err != nil {
			return err
		}
		channels := slices.DeleteFunc(slices.Clone(f.channels), func(name string) bool { return p.Channel(name) == nil })
		if hasChannel {
			channels = []string{channel}
		} else if len(channels) == 0 {
			channels = f.channels // for the filter to refuse
		}
		unused = slices.DeleteFunc(unused, func(name string) bool { return slices.Contains(channels, name) })
		f.Picks = append(f.Picks, edit.Pick{Package: name, Channels: channels, Versions: versions})
	}
	if len(unused) > 0 {
		return usagef("--channel %s selects nothing of these packages", printable.Shell(unused[0]))
	}
	return nil
}

func (f *filterFlags) check(cmd *cobra.Command, c *catalog.Catalog) error {
	result, err := f.Check(cmd.Context(), c)
	if err != nil {
		return err
	}
	flags := reportFlags{format: "text", strict: f.strict}
	if f.dir == "" {
		flags.format = cmp.Or(f.format, flags.format)
	}
	return flags.finish(cmd, result)
}

func (f *filterFlags) write(cmd *cobra.Command, whole *catalog.Catalog, result *edit.Filtered) (err error) {
	var imageSet []byte
	findings := result.Findings
	if result.Catalog != nil && f.format == formatImageSet {
		if imageSet, findings, err = result.ImageSet(cmd.Context()); err != nil {
			return err
		}
		findings = slices.Concat(result.Findings, findings)
	}
	err = showFindings(cmd, findings)
	showUnchecked(cmd.ErrOrStderr(), result.Checked)
	if err = cmp.Or(err, verdict(findings, f.strict)); err != nil {
		if errors.Is(err, errFindings) {
			say(cmd.ErrOrStderr(), "Wrote nothing: %s.", report.Tally(findings))
		}
		return err
	}
	place := ""
	switch {
	case f.format == formatImageSet:
		_, err = cmd.OutOrStdout().Write(imageSet)
	case f.dir != "":
		err, place = result.Write(cmd.Context(), f.dir, catalog.Format(f.format), f.overwrite), ", in "+f.dir
	default:
		err = printFiltered(cmd, result, catalog.Format(f.format))
	}
	if err == nil {
		bundles := 0
		for _, p := range whole.Packages {
			bundles += len(p.Bundles)
		}
		say(cmd.ErrOrStderr(), "Kept %d of %s, %d of %s and %d of %s%s.", result.Checked.Packages, printable.Count(len(whole.Packages), "package"),
			result.Checked.Bundles, printable.Count(bundles, "bundle"), len(result.Catalog.Images()), printable.Count(len(whole.Images()), "image"), place)
	}
	return err
}

func printFiltered(cmd *cobra.Command, result *edit.Filtered, format catalog.Format) error {
	files, err := result.Files(cmd.Context(), format)
	for _, file := range files {
		if _, err := cmd.OutOrStdout().Write(file.Data); err != nil {
			return err
		}
	}
	return err
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
	"github.com/olmgraph/olmgraph/internal/oci/opmcache"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupRelease, newPush) }

// defaultBase is the release of opm that the checks are held to.
const defaultBase = "quay.io/operator-framework/opm:" + oci.OPMVersion

// largeCatalog is the size in bytes from which opm may not build its cache in the
// 100 s that OLM allows, on a node that spares the pod a tenth of a core. opm takes
// about 0.4 s of CPU time for each MB; see docs/images.md.
const largeCatalog = 20_000_000

const (
	formatCatalogSource  = "catalogsource"
	formatClusterCatalog = "clustercatalog"
)

type pushCommand struct {
	base, layout, against   string
	format, name, namespace string
	labels                  []string
	strict                  bool
}

func newPush() *cobra.Command {
	var p pushCommand
	cmd := &cobra.Command{
		Use:   "push CATALOG IMAGE",
		Short: "Check a catalog, and publish it as an image",
		Long: `Push validates a catalog, builds its image with no Docker daemon, uploads it and
prints it by digest. The same files on the same base give the same digest.

The image has each Linux platform of its base, and runs that base's opm. If
that is ` + oci.OPMVersion + `, the image holds opm's cache too, so that its pod starts at once.
With --base scratch it holds only the catalog: that is all OLM v1 needs, and
OLM v0 takes it through the extractContent that -o catalogsource prints.

Credentials are those of docker login or podman login.

` + catalogHelp,
		Example: `  olmgraph push catalog example.com/widget/catalog:v1.2.0
  olmgraph push catalog example.com/widget/catalog:latest --against docker://example.com/widget/catalog:latest
  olmgraph push catalog example.com/widget/catalog:v1.2.0 --base scratch -o clustercatalog | kubectl apply -f -
  olmgraph push catalog example.com/widget/catalog:v1.2.0 --base scratch --layout image --offline`,
		Args: positional,
		RunE: p.run,
	}
	addCatalogFlags(cmd)
	addOfflineFlag(cmd)
	outputFlag(cmd, &p.format, "text", "json", formatCatalogSource, formatClusterCatalog)
	flags := cmd.Flags()
	flags.StringVar(&p.base, "base", defaultBase, "build on this opm `image`, or on "+oci.Scratch)
	flags.StringVar(&p.layout, "layout", "", "write an OCI layout into this `folder`, and upload nothing")
	flags.StringVar(&p.against, "against", "", "also check the change from this published `catalog`")
	flags.BoolVar(&p.strict, "strict", false, "treat warnings as errors")
	flags.StringArrayVar(&p.labels, "label", nil, "give the image a label, as `KEY=VALUE` (repeatable)")
	flags.StringVar(&p.name, "name", "", "`name` of the printed object (default the last part of IMAGE)")
	flags.StringVar(&p.namespace, "namespace", "olm", "`namespace` of the printed CatalogSource")
	return cmd
}

// parse checks the whole command line before anything is read or sent.
func (p *pushCommand) parse(cmd *cobra.Command, image string) (oci.Catalog, error) {
	makings := oci.Catalog{Base: strings.TrimPrefix(p.base, oci.Prefix), Labels: map[string]string{}}
	p.name = cmp.Or(p.name, oci.ResourceName(image))
	switch invalid := imageref.Check(image); {
	case invalid != nil:
		return makings, usagef("IMAGE %q: %w", image, invalid)
	case !oci.HasRegistry(image):
		return makings, usagef("IMAGE must name its registry, as in example.com/widget/catalog:v1, not %q", image)
	case strings.Contains(image, "@"):
		return makings, usagef("IMAGE takes a tag; its digest is not known until it is built")
	case makings.Base != oci.Scratch && !oci.HasRegistry(makings.Base):
		return makings, usagef("--base must be %s or an image with its registry, not %q", oci.Scratch, p.base)
	case cmd.Flags().Changed("layout") && p.layout == "":
		return makings, usagef("--layout needs a folder")
	case cmd.Flags().Changed("against") && p.against == "":
		return makings, usagef("--against needs the published catalog")
	case openerOf(cmd).Offline && p.layout == "":
		return makings, usagef("working offline forbids pushing %s; write it into a folder with --layout", image)
	case openerOf(cmd).Offline && makings.Base != oci.Scratch:
		return makings, usagef("working offline forbids pulling the base %s; build on none with --base %s", makings.Base, oci.Scratch)
	case validation.IsDNS1123Label(p.namespace) != nil:
		return makings, usagef("--namespace: %q is not the name of a namespace", p.namespace)
	}
	if err := oci.CheckName(p.name); err != nil && (p.format == formatCatalogSource || p.format == formatClusterCatalog) {
		return makings, usagef("%w; choose another with --name", err)
	}
	if p.format != formatCatalogSource {
		warnOfFlags(cmd, "no CatalogSource is printed", "namespace")
	}
	if p.format != formatCatalogSource && p.format != formatClusterCatalog {
		warnOfFlags(cmd, "no object is printed", "name")
	}
	for _, label := range p.labels {
		key, value, ok := strings.Cut(label, "=")
		if !ok || key == "" || key == oci.LabelConfigs {
			return makings, usagef("--label must be KEY=VALUE, with a key of your own, not %q", label)
		}
		makings.Labels[key] = value
	}
	return makings, nil
}

func (p *pushCommand) run(cmd *cobra.Command, args []string) error {
	image := strings.TrimPrefix(args[1], oci.Prefix)
	makings, err := p.parse(cmd, image)
	if err != nil {
		return err
	}
	if p.layout != "" && source.OnDisk(args[0]) && liesIn(p.layout, args[0]) {
		return usagef("--layout %s is inside the catalog, where opm would reject its files", p.layout)
	}
	c, err := p.check(cmd, args[0])
	if err != nil {
		return err
	}
	if makings.Files, err = source.Files(cmd.Context(), c); err != nil {
		return err
	}
	if opmcache.Fits(entriesOf(c)) {
		makings.Cache = func() (map[string][]byte, error) { return opmcache.Build(cmd.Context(), makings.Files) }
	}
	var built oci.Built
	done := "Pushed %s to %s"
	if p.layout == "" {
		built, err = registryClient(cmd).Push(cmd.Context(), makings, image)
	} else {
		done = "Wrote %s to %s"
		built, err = registryClient(cmd).WriteLayout(cmd.Context(), makings, image, p.layout)
	}
	if errors.Is(err, oci.ErrBase) {
		return errors.Join(err, fmt.Errorf("--base names another image of opm, or %s for none", oci.Scratch))
	} else if err != nil {
		return err
	}
	w := cmd.ErrOrStderr()
	say(w, done+", for %s.", printable.Count(len(c.Packages), "package"), cmp.Or(p.layout, image), printable.List(built.Platforms))
	if built.GuessedOPM {
		say(w, "The entrypoint of %s is not opm. The image starts only if that base has /bin/opm.", makings.Base)
	}
	if !built.HasCache && p.format != formatClusterCatalog {
		warnOfSlowStart(w, makings)
	}
	if p.format == formatClusterCatalog && slices.ContainsFunc(c.Packages, hasInlineBundle) {
		say(w, "Some bundles have no image, and OLM v1 cannot install those: see build --image.")
	}
	return p.print(cmd, oci.Pinned(image, built.Digest), built)
}

func entriesOf(c *catalog.Catalog) []opmcache.Entry {
	var entries []opmcache.Entry
	for _, p := range c.Packages {
		for _, channel := range p.Channels {
			for _, e := range channel.Entries {
				entries = append(entries, opmcache.Entry{Package: p.Name, Channel: channel.Name, Bundle: e.Name})
			}
		}
	}
	return entries
}

// warnOfSlowStart is for an image that has no cache. It is silent unless the catalog is large.
func warnOfSlowStart(w io.Writer, makings oci.Catalog) {
	size := 0
	for _, data := range makings.Files {
		size += len(data)
	}
	if size < largeCatalog {
		return
	}
	say(w, "warning: the image has no opm cache, and its catalog is %d MB. Under OLM v0 its pod must build one within 100 s of starting, or it is killed.", size/1_000_000)
	if makings.Cache != nil {
		say(w, "To ship the cache, build on opm %s, as with --base %s.", oci.OPMVersion, defaultBase)
	}
}

// liesIn reports whether path, which need not exist, is dir or is below it.
func liesIn(path, dir string) bool {
	outer, err := os.Stat(dir)
	if err != nil {
		return false
	}
	for path, _ = filepath.Abs(path); path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}

func hasInlineBundle(p *catalog.Package) bool {
	return slices.ContainsFunc(p.Bundles, func(b *catalog.Bundle) bool { return b.Image == "" })
}

// check returns the catalog if it is fit to publish.
func (p *pushCommand) check(cmd *cobra.Command, ref string) (*catalog.Catalog, error) {
	if ref == source.Stdin && p.against == source.Stdin {
		return nil, usagef("only one of CATALOG and --against can be standard input")
	}
	settings, err := loadProject(cmd)
	if err != nil {
		return nil, err
	}
	c, err := openCatalog(cmd, ref)
	if err != nil {
		return nil, err
	}
	o := settings.Options.Lint
	if p.against != "" {
		if o.Against, err = openBaseline(cmd, p.against); err != nil {
			return nil, err
		}
	}
	r, err := lint.Run(cmd.Context(), c, o)
	if err == nil {
		err = showCheck(cmd, r)
	}
	if err == nil && verdict(r.Findings, p.strict) != nil {
		say(cmd.ErrOrStderr(), "%s: not published: %s", c.Name, report.Tally(r.Findings))
		err = errFindings
	}
	return c, err
}

func (p *pushCommand) print(cmd *cobra.Command, image string, built oci.Built) (err error) {
	text := []byte(image + "\n")
	switch p.format {
	case "json":
		return report.JSON(cmd.OutOrStdout(), struct {
			Image string `json:"image"`
			oci.Built
		}{image, built})
	case formatCatalogSource:
		text, err = oci.CatalogSource(p.name, p.namespace, image, built.Base != "")
	case formatClusterCatalog:
		text, err = oci.ClusterCatalog(p.name, image)
	}
	if err == nil {
		_, err = cmd.OutOrStdout().Write(text)
	}
	return err
}

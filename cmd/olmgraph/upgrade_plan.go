package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/show/report"
)

func init() { register(groupCluster, newUpgradePlan) }

type upgradeFlags struct {
	route.Upgrade
	dumps, installed, catalogs []string
	namespace, format          string
	strict                     bool
}

func newUpgradePlan() *cobra.Command {
	var f upgradeFlags
	cmd := &cobra.Command{
		Use:   "upgrade-plan (-f DUMP... | --installed PACKAGE/CHANNEL@VERSION...) --catalog [SOURCE=]CATALOGS... --from VERSION --to VERSION",
		Short: "Plan what must happen to operators while OpenShift is upgraded",
		Long: `Upgrade-plan prints the steps that take a cluster's operators from one version of
OpenShift to another: the upgrades that happen by themselves, the approvals and
changes of channel to make, and each upgrade of OpenShift. Of all ways, it takes
one with the fewest changes of channel. It changes nothing itself.

Where no way leads on, an error names the operator and what its vendor must
publish. The steps then end while it is still safe, and the exit code is 1.

CATALOGS is a folder with a catalog for each version, named like v4.16. It may
also be one catalog, which is for the version in its name or else for all.
` + boundHelp + "\n\n" + fleetHelp,
		Example: `  olmgraph upgrade-plan -f dump.yaml --catalog catalogs --from 4.16 --to 4.20
  olmgraph upgrade-plan --installed widget/stable-1.0@1.0.1 --catalog catalogs --from 4.16 --to 4.18 -o markdown
  olmgraph upgrade-plan -f must-gather --from 4.18 --to 4.19 --catalog in-house=catalog \
    --catalog docker://example.com/index:v4.18 --catalog docker://example.com/index:v4.19`,
		Args: positional,
		RunE: func(cmd *cobra.Command, _ []string) error { return f.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.dumps, "filename", "f", nil, "plan for the clusters of this `dump`; may be repeated")
	flags.StringArrayVar(&f.installed, "installed", nil, "an operator with Automatic approval, as `package/channel@version`; may be repeated")
	flags.StringVarP(&f.namespace, "namespace", "n", "openshift-operators", "the `namespace` of the --installed operators")
	flags.StringArrayVar(&f.catalogs, "catalog", nil, "the catalogs, as `[source=]catalogs`; may be repeated")
	flags.StringVar(&f.From, "from", "", "the `version` of OpenShift that the clusters have, such as 4.16")
	flags.StringVar(&f.To, "to", "", "the `version` of OpenShift to get to")
	flags.BoolVar(&f.strict, "strict", false, "fail on warnings too")
	outputFlag(cmd, &f.format, "text", "markdown", "json")
	addConfigFlag(cmd)
	addOfflineFlag(cmd)
	addPullFlag(cmd, "the hops")
	return cmd
}

// checkUsage returns the catalogs, and each version of OpenShift on the way.
func (f *upgradeFlags) checkUsage(cmd *cobra.Command) (boundRefs, []openshift.Version, error) {
	refs, err := parseBound(f.catalogs)
	from, fromErr := openshift.ParseVersion(f.From)
	to, toErr := openshift.ParseVersion(f.To)
	switch {
	case err != nil:
		return nil, nil, err
	case (len(f.dumps) == 0) == (len(f.installed) == 0):
		return nil, nil, usagef("say what is installed, with either -f or --installed")
	case len(refs) == 0:
		return nil, nil, usagef("--catalog is missing")
	case f.From == "" || f.To == "":
		return nil, nil, usagef("give the versions of OpenShift, as in --from 4.16 --to 4.18")
	case fromErr != nil || toErr != nil:
		return nil, nil, usageError{cmp.Or(fromErr, toErr)}
	case refs.readsStdin() && slices.Contains(f.dumps, source.Stdin):
		return nil, nil, usagef("standard input can stand for only one argument")
	case len(f.dumps) > 0:
		err = refuseFlags(cmd, "with -f, which plans for every namespace", "namespace")
	}
	if err != nil {
		return nil, nil, err
	}
	versions, err := openshift.Upgrades(from, to)
	if err != nil {
		return nil, nil, usageError{err}
	}
	return refs, versions, nil
}

func (f *upgradeFlags) run(cmd *cobra.Command) error {
	refs, versions, err := f.checkUsage(cmd)
	if err != nil {
		return err
	}
	if f.Clusters, err = f.readClusters(cmd); err != nil {
		return err
	}
	if f.Unpack = unpacker(cmd); f.Unpack != nil {
		if _, err := loadProject(cmd); err != nil { // for its mirrors
			return err
		}
	}
	if f.Catalogs, err = readServed(cmd, refs, versions, f.Clusters); err != nil {
		return err
	}
	if err := f.checkInstalled(); err != nil {
		return err
	}
	book, err := f.Plan(cmd.Context())
	if err != nil {
		return err
	}
	if book.Checked.Packages == 0 && verdict(book.Findings, false) == nil {
		return cmp.Or(showFindings(cmd, book.Findings), errors.New("there is nothing to plan, as the catalogs have none of the operators"))
	}
	w := cmd.OutOrStdout()
	book.Findings = withHints(cmd, book.Findings)
	return cmp.Or(report.Runbook(w, book, f.format, useColor(w)), verdict(book.Findings, f.strict))
}

func (f *upgradeFlags) readClusters(cmd *cobra.Command) ([]route.Cluster, error) {
	if len(f.dumps) > 0 {
		return readFleet(cmd, f.dumps)
	}
	var c route.Cluster
	given := map[string]bool{}
	for _, text := range f.installed {
		name, version, _ := strings.Cut(text, "@")
		name, channel, _ := strings.Cut(name, "/")
		if name == "" || channel == "" || version == "" {
			return nil, usagef("--installed %s is not PACKAGE/CHANNEL@VERSION", printable.Shell(text))
		}
		if given[name] {
			return nil, usagef("--installed gives %s twice, but a namespace can have it only once", printable.Shell(name))
		}
		given[name] = true
		o := route.Operator{Namespace: f.namespace, Subscription: name, Package: name, Channel: channel, Version: version}
		if _, err := graph.ParseVersion(strings.TrimPrefix(version, "v"), ""); err != nil {
			if _, named := graph.VersionInName(version); !named {
				return nil, usagef("--installed %s needs a version such as 1.2.3, or a bundle's name, after the @", printable.Shell(text))
			}
			o.Bundle, o.Version = version, ""
		}
		c.Operators = append(c.Operators, o)
	}
	return []route.Cluster{c}, nil
}

// checkInstalled refuses a package that was named by hand and that no catalog has.
func (f *upgradeFlags) checkInstalled() error {
	if len(f.installed) == 0 {
		return nil
	}
	var all []*catalog.Catalog
	for _, served := range f.Catalogs {
		all = slices.AppendSeq(append(all, served.Catalog), maps.Values(served.PerOpenShift))
	}
	for _, o := range f.Clusters[0].Operators {
		if !slices.ContainsFunc(all, func(c *catalog.Catalog) bool { return c != nil && c.Package(o.Package) != nil }) {
			return fmt.Errorf("no catalog for OpenShift %s to %s has a package %q", f.From, f.To, o.Package)
		}
	}
	return nil
}

package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/manifests"
)

func newManifestsGenerate() *cobra.Command {
	var opts manifests.GenerateOptions
	var outputDir string
	approval := "Automatic"
	cmd := &cobra.Command{
		Use:   "generate SOURCE [--namespace NS]",
		Short: "Make bootstrap manifests, with no CSV, from a bundle",
		Long: `Generate makes what starts the operator of one bundle without OLM (Namespace,
CRDs, service accounts, RBAC and Deployments) and what hands it over to OLM later
(an OperatorGroup, a Subscription pinned to that release and, with
--catalog-image, a CatalogSource). The Namespace follows the CSV's suggested
namespace template. No custom resource is made.

With --olm v1 it makes a ClusterExtension instead, with its Namespace, the service
account that older releases of OLM v1 install with and, with --catalog-image, a
ClusterCatalog. The operator then starts only once OLM v1 runs.

SOURCE is a bundle's folder or docker://IMAGE. The result is a stream on standard
output or, with --output-dir, a file for each object, named to sort in the order
to apply them.`,
		Example: `  olmgraph manifests generate bundles/widget.v1.0.0 --namespace widget-system \
    --catalog-image example.com/widget-catalog:latest | kubectl apply -f -
  olmgraph manifests generate bundles/widget.v1.0.0 --namespace widget-system \
    --source certified-operators --source-namespace openshift-marketplace \
    --output-dir manifests --prefix cluster-network-06-widget-`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) error {
			opts.Manual = approval == "Manual"
			return runGenerate(cmd, args[0], opts, outputDir)
		},
	}
	opts.OLM = route.V0
	choiceFlag(cmd, (*string)(&opts.OLM), "olm", "", "the version of OLM to write for", string(route.V0), string(route.V1))
	flags := cmd.Flags()
	flags.BoolVar(&opts.NoInstaller, "no-installer", false, "with --olm v1, leave out the installer's service account and its RBAC")
	flags.StringVarP(&opts.Namespace, "namespace", "n", "", "the namespace `NS` in which the operator runs (default the one that the CSV suggests)")
	flags.StringToStringVar(&opts.NamespaceLabels, "namespace-labels", nil, "labels for that Namespace, as `KEY=VALUE`, beside those of the CSV's template")
	flags.StringToStringVar(&opts.NamespaceAnnotations, "namespace-annotations", nil, "annotations for that Namespace, as `KEY=VALUE`")
	flags.StringSliceVar(&opts.TargetNamespaces, "target-namespaces", nil, "the namespaces that it watches (default its own if the bundle supports that, else all)")
	flags.BoolVar(&opts.AllNamespaces, "all-namespaces", false, "watch all namespaces")
	flags.StringVar(&opts.Channel, "channel", "", "the channel to subscribe to (default one that the bundle declares)")
	choiceFlag(cmd, &approval, "approval", "", "approval of InstallPlans; under OLM v1, Manual pins the version", "Automatic", "Manual")
	flags.StringVar(&opts.Source, "source", "", "the name of the CatalogSource or ClusterCatalog (default PACKAGE-catalog)")
	flags.StringVar(&opts.SourceNamespace, "source-namespace", "", "the namespace of the CatalogSource (default NS)")
	flags.StringVar(&opts.CatalogImage, "catalog-image", "", "generate the CatalogSource or ClusterCatalog too, for this `IMAGE`")
	flags.StringVar(&outputDir, "output-dir", "", "write files into `DIR`")
	flags.StringVar(&opts.Prefix, "prefix", "", "begin each file's name with this")
	return cmd
}

func runGenerate(cmd *cobra.Command, source string, opts manifests.GenerateOptions, outputDir string) error {
	sources, err := openBundles(cmd, []string{source})
	if err != nil {
		return err
	}
	if len(sources) != 1 {
		return usagef("%s holds %d bundles; name one, such as %s", source, len(sources), sources[len(sources)-1].Dir)
	}
	b, faults := new(bundle.Reader).Read(sources[0])
	if err := cmp.Or(showFindings(cmd, faults), verdict(faults, false)); err != nil {
		return err
	}
	set, err := manifests.Generate(b, opts)
	if err != nil {
		return usageError{err}
	}
	summary, place := cmd.ErrOrStderr(), ""
	if outputDir == "" {
		_, err = cmd.OutOrStdout().Write(set.Stream())
	} else {
		summary, place, err = cmd.OutOrStdout(), " in "+outputDir, set.CopyTo(cmd.Context(), outputDir)
	}
	if err := cmp.Or(err, showFindings(cmd, set.Findings), verdict(set.Findings, false)); err != nil {
		return err
	}
	what := b.Name
	if opts.OLM == route.V1 && !opts.Manual {
		what += ", or the newest release after it,"
	}
	say(summary, "Generated %s%s: %s watches %s and follows %s.", printable.Count(len(set.Files), "manifest"), place, what,
		cmp.Or(printable.List(set.Options.TargetNamespaces), "all namespaces"), "channel "+cmp.Or(set.Options.Channel, "(any)"))
	return nil
}

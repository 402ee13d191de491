package main

import "github.com/spf13/cobra"

func init() { register(groupCluster, newManifests) }

func newManifests() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "manifests",
		Short: "Prepare bootstrap manifests so that OLM takes the operator over",
		Long: `Bootstrap manifests start an operator before OLM runs. OLM upgrades it later only
if a Subscription, not the manifests, creates its ClusterServiceVersion (CSV).

A PATH is a file, a folder at any depth, git:REV:PATH, or - for standard input.
Each release's folder is a set of its own, and so is each kustomize overlay, which
is rendered with nothing fetched and no plugin run. Bundles are left alone.`,
		Example: `  olmgraph manifests strip manifests --in-place
  olmgraph manifests check manifests --catalog catalog
  olmgraph manifests generate bundles/widget.v1.0.0 --namespace widget-system`,
	}
	cmd.AddCommand(newManifestsStrip(), newManifestsCheck(), newManifestsPlan(), newManifestsGenerate(), newManifestsMigration())
	return cmd
}

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/manifests"
	"github.com/olmgraph/olmgraph/status"
)

// fleetHelp explains -f in the help of a command that reads clusters.
const fleetHelp = `A DUMP is what status reads, such as a must-gather or the output of
  kubectl get subscriptions.operators.coreos.com,csv,catalogsources -A -o yaml
It may also be GitOps manifests, whose Subscriptions are then taken to be at
their startingCSV.`

// fleet is the clusters that -f names, with what was wrong in reading them.
type fleet struct {
	clusters []route.Cluster
	findings []finding.Finding
}

// subscriptions counts those to one package in one namespace as one.
func (f fleet) subscriptions() (n int) {
	for _, c := range f.clusters {
		distinct := map[[2]string]bool{}
		for _, o := range c.Operators {
			if o.Subscription != "" {
				distinct[[2]string{o.Namespace, o.Package}] = true
			}
		}
		n += len(distinct)
	}
	return n
}

// readFleet reads dumps and manifests. It shows what could not be read, and fails if
// that is an error, as an operator may be missing.
func readFleet(cmd *cobra.Command, paths []string) ([]route.Cluster, error) {
	if err := checkManifests(cmd, paths); err != nil {
		return nil, err
	}
	var stdin []byte
	if slices.Contains(paths, source.Stdin) {
		var err error
		if stdin, err = disk.ReadStream(cmd.InOrStdin(), "standard input"); err != nil {
			return nil, err
		}
	}
	all, err := readClusters(cmd, paths, stdin)
	if err == nil && len(paths) > 1 {
		all, err = separately(cmd, paths, stdin, all)
	}
	if err = cmp.Or(err, showFindings(cmd, all.findings), verdict(all.findings, false)); err != nil {
		return nil, err
	}
	if all.subscriptions() == 0 {
		return nil, fmt.Errorf("found no Subscription in %s", printable.List(paths))
	}
	return all.clusters, nil
}

// separately reads each path as clusters of its own, if reading them together has lost
// a Subscription or given a namespace a package twice. That happens where no UID tells
// clusters apart, or where dumps and manifests are mixed.
func separately(cmd *cobra.Command, paths []string, stdin []byte, together fleet) (fleet, error) {
	var apart fleet
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		own, err := readClusters(cmd, []string{path}, stdin)
		if err != nil {
			return fleet{}, err
		}
		for _, c := range own.clusters {
			c.Name = cmp.Or(c.Name, path)
			apart.clusters = append(apart.clusters, c)
		}
		apart.findings = append(apart.findings, own.findings...)
	}
	if apart.subscriptions() > together.subscriptions() {
		return apart, nil
	}
	return together, nil
}

func readClusters(cmd *cobra.Command, paths []string, stdin []byte) (fleet, error) {
	snapshot, err := status.Dump{Paths: paths, Stdin: bytes.NewReader(stdin)}.Read(cmd.Context())
	if err != nil {
		return fleet{}, err
	}
	if clusters := snapshot.Installed(); len(clusters) > 0 {
		return fleet{clusters, snapshot.Problems}, nil
	}
	m, err := manifests.Load(cmd.Context(), paths, manifests.LoadOptions{Stdin: bytes.NewReader(stdin)})
	if err != nil {
		return fleet{}, err
	}
	clusters, report := m.Installed()
	if len(clusters) == 0 && len(snapshot.Problems) > 0 { // these quote nothing of a dump
		return fleet{findings: snapshot.Problems}, nil
	}
	if len(clusters) > 0 {
		clusters[0].Unchecked = report.Checked.Unchecked
	}
	return fleet{clusters, report.Findings}, nil
}

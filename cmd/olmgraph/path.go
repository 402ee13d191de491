package main

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/internal/show/report"
	"github.com/olmgraph/olmgraph/internal/show/routetext"
)

func init() { register(groupCheck, newPath) }

func newPath() *cobra.Command {
	q := route.Question{OLM: route.V0}
	var format, pkg string
	var providers []string
	cmd := &cobra.Command{
		Use:   "path CATALOG",
		Short: "Show each upgrade that OLM will make from a version",
		Long: `Path lists each hop that OLM makes from an installed bundle, the edge that causes
it and where it ends. If that is short of the head, it says why and what mends
it. If newer releases are in other channels, it gives the shortest way to them.
A hop that will fail to install is marked, with the cause and a fix.
It also says when the other version of OLM would do something else.

The exit code is 1 unless the cluster gets to the head or, with --to, to that bundle.

` + catalogHelp,
		Example: `  olmgraph path catalog --from 1.2.0
  olmgraph path catalog --package widget --from widget.v1.2.0 --channel fast --to 2.0.0
  olmgraph path catalog --provider docker://quay.io/operatorhubio/catalog:latest
  olmgraph path catalog --olm v1 --channel '' --version '^1.2' -o json`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if q.Catalog, err = readCatalog(cmd, args[0]); err != nil {
				return err
			}
			if q.Package, err = pickPackage(q.Catalog, pkg); err != nil {
				return err
			}
			for _, ref := range providers {
				c, err := readCatalog(cmd, ref)
				if err != nil {
					return err
				}
				q.Providers = append(q.Providers, c)
			}
			if !cmd.Flags().Changed("channel") {
				q.Channels = []string{q.Package.DefaultChannel}
			}
			q.Channels = slices.DeleteFunc(q.Channels, func(name string) bool { return name == "" })
			if q.Unpack = unpacker(cmd); q.Unpack != nil {
				if _, err := loadProject(cmd); err != nil { // for its mirrors
					return err
				}
			}
			return showPath(cmd, q, format)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&pkg, "package", "", "the package, if the catalog has several")
	flags.StringVar(&q.From, "from", "", "the installed bundle's name or version, in the catalog or not (default: a fresh install)")
	flags.StringVar(&q.FromVersion, "from-version", "", "the version of a --from that has left the catalog, if its name does not give it")
	flags.StringVar(&q.To, "to", "", "the name or version of the bundle to get to (default: the newest release)")
	flags.StringArrayVar(&q.Channels, "channel", nil, "the `channel`, or '' for none; v1 takes several (default: the package's default channel)")
	choiceFlag(cmd, (*string)(&q.OLM), "olm", "", "whose rules apply", string(route.V0), string(route.V1))
	flags.StringVar(&q.StartingCSV, "starting-csv", "", "v0: the Subscription's startingCSV")
	flags.StringArrayVar(&providers, "provider", nil, "v0: a further `catalog` for dependencies; repeat it in order of priority")
	flags.StringArrayVar(&q.With, "with", nil, "v0: another operator of the namespace, as `bundle[@channel]`; may be repeated")
	flags.StringVar(&q.Version, "version", "", "v1: the ClusterExtension's version `range`")
	flags.BoolVar(&q.ReleaseField, "release-field", false, "v1: order by the release field, as with the BundleReleaseSupport feature gate")
	outputFlag(cmd, &format, "text", "json")
	addCatalogFlags(cmd)
	addOfflineFlag(cmd)
	addPullFlag(cmd, "the hops")
	return cmd
}

func showPath(cmd *cobra.Command, q route.Question, format string) error {
	var checking sync.WaitGroup
	var refusal []string
	if q.OLM == route.V0 {
		checking.Go(func() { refusal = unservable(cmd.Context(), q) })
	}
	answer, err := route.Ask(cmd.Context(), q)
	checking.Wait()
	if cmd.Context().Err() != nil {
		return cmd.Context().Err()
	} else if err != nil {
		return usageError{err}
	}
	for _, hint := range answer.Hints {
		if advice, ok := asFlag(cmd, hint); ok {
			answer.Notes = append(answer.Notes, advice+".")
		}
	}
	answer.Notes = append(answer.Notes, refusal...)
	if w := cmd.OutOrStdout(); format == "json" {
		err = report.JSON(w, answer)
	} else {
		err = routetext.Write(w, q, answer, useColor(w))
	}
	if err == nil && !answer.Arrives() {
		return errFindings
	}
	return err
}

// unservable returns a note if opm rejects the package, as OLM v0 is then never
// shown it. The caller must look at the error of ctx.
func unservable(ctx context.Context, q route.Question) []string {
	refusals, _ := lint.Refusals(ctx, q.Catalog, q.Package)
	if len(refusals) == 0 {
		return nil
	}
	f := refusals[0]
	return []string{fmt.Sprintf("opm will not serve this catalog to OLM v0 as it stands: %s (%s:%d).", f.Message, f.File, f.Line)}
}

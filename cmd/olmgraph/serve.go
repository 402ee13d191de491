package main

import (
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/cmd/olmgraph/internal/serve"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

func init() { register(groupRelease, newServe) }

const defaultAddress = "127.0.0.1:50051"

func newServe() *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve CATALOG",
		Short: "Offer a catalog over OLM's gRPC API",
		Long: `Serve offers a catalog to OLM and other gRPC clients with opm's own server, so
that it can be tried on a cluster before any image is built. It reads the
catalog once, prints the address when it is ready, and runs until interrupted.

It reports the catalog's findings first, by the rule settings of olmgraph.yaml,
but refuses only what opm could not serve: a catalog that strands clusters can
be tried too.

There is no authentication or encryption, so it listens on loopback unless
--address says otherwise.`,
		Example: `  olmgraph serve catalog
  olmgraph serve catalog --address 127.0.0.1:0    # any free port
  olmgraph serve catalog --address 0.0.0.0:50051  # for a cluster to reach`,
		Args: positional,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			settings, err := loadProject(cmd)
			if err != nil {
				return err
			}
			// A port that is taken should not wait to be reported until a large catalog is indexed.
			l, err := listen(address)
			if err != nil {
				return err
			}
			defer l.Close()
			registry, packages, err := openRegistry(cmd, args[0], settings.Options.Lint)
			if err != nil {
				return err
			}
			defer func() { err = errors.Join(err, registry.Close()) }()
			say(cmd.OutOrStdout(), "Serving %s on %s", printable.Count(packages, "package"), l.Addr())
			return registry.Serve(cmd.Context(), l)
		},
	}
	addCatalogFlags(cmd)
	addOfflineFlag(cmd)
	cmd.Flags().StringVar(&address, "address", defaultAddress, "listen on this `HOST:PORT`; port 0 picks a free one")
	return cmd
}

func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil || port == "" {
		return nil, usagef("--address must be HOST:PORT, such as %s, not %q", defaultAddress, address)
	}
	network := "tcp"
	if net.ParseIP(host).To4() != nil {
		network = "tcp4" // or 0.0.0.0 would open every IPv6 address too
	}
	l, err := net.Listen(network, address)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s: %w; choose another --address", address, op.Err)
	}
	return l, err
}

// openRegistry shows a catalog's findings and indexes it. It also returns the number of packages.
func openRegistry(cmd *cobra.Command, ref string, o lint.Options) (*serve.Registry, int, error) {
	c, err := openCatalog(cmd, ref)
	if err != nil {
		return nil, 0, err
	}
	r, err := lint.Run(cmd.Context(), c, o)
	if err != nil {
		return nil, 0, err
	}
	if err := showCheck(cmd, r); err != nil {
		return nil, 0, err
	}
	if len(c.Problems) > 0 {
		say(cmd.ErrOrStderr(), "Not serving %s: part of it cannot be read.", c.Name)
		return nil, 0, errFindings
	}
	contents, err := source.Files(cmd.Context(), c)
	if err != nil {
		return nil, 0, err
	}
	var files []catalog.File
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		files = append(files, catalog.File{Name: name, Data: contents[name]})
	}
	registry, err := serve.Open(cmd.Context(), files)
	if refused, ok := errors.AsType[*serve.RefusedError](err); ok {
		say(cmd.ErrOrStderr(), "Not serving %s: %v", c.Name, refused)
		return nil, 0, errFindings
	}
	return registry, len(c.Packages), err
}

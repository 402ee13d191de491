package olm

import (
	"context"
	"fmt"
	"io"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/model"
	"github.com/operator-framework/operator-registry/pkg/api"
	"github.com/operator-framework/operator-registry/pkg/client"
)

// Catalog is a file-based catalog, as declcfg.LoadFS or LoadReader returns it.
// It is served whether or not opm would accept its channels.
type Catalog struct {
	// Name must do as the name of a CatalogSource.
	Name   string
	Config *declcfg.DeclarativeConfig
}

// server stands in for a connection to opm serve. It answers the two calls
// that the resolver makes, with records from opm's own converter.
type server struct {
	client.Interface
	bundles  []*api.Bundle
	defaults map[string]string
}

func newServer(config *declcfg.DeclarativeConfig) (*server, error) {
	s := &server{defaults: map[string]string{}}
	for _, p := range config.Packages {
		s.defaults[p.Name] = p.DefaultChannel
	}
	blobs := map[[2]string]declcfg.Bundle{}
	for _, b := range config.Bundles {
		blobs[[2]string{b.Package, b.Name}] = b
	}
	for _, c := range config.Channels {
		for _, e := range c.Entries {
			blob, ok := blobs[[2]string{c.Package, e.Name}]
			if !ok {
				return nil, fmt.Errorf("channel %s of %s lists %s, which has no bundle", c.Name, c.Package, e.Name)
			}
			// With an image, OLM plans to unpack a bundle and needs no manifests.
			record, err := api.ConvertModelBundleToAPIBundle(model.Bundle{
				Package: &model.Package{Name: c.Package}, Channel: &model.Channel{Name: c.Name},
				Name: e.Name, Image: "example.com/bundle", CsvJSON: "{}", Properties: blob.Properties,
				Replaces: e.Replaces, Skips: e.Skips, SkipRange: e.SkipRange,
			})
			if err != nil {
				return nil, fmt.Errorf("bundle %s: %w", e.Name, err)
			}
			s.bundles = append(s.bundles, record)
		}
	}
	return s, nil
}

func (s *server) GetPackage(_ context.Context, name string) (*api.Package, error) {
	return &api.Package{Name: name, DefaultChannelName: s.defaults[name]}, nil
}

func (s *server) ListBundles(context.Context) (*client.BundleIterator, error) {
	return client.NewBundleIterator(&stream{s.bundles}), nil
}

type stream struct{ rest []*api.Bundle }

func (s *stream) Recv() (*api.Bundle, error) {
	if len(s.rest) == 0 {
		return nil, io.EOF
	}
	b := s.rest[0]
	s.rest = s.rest[1:]
	return b, nil
}

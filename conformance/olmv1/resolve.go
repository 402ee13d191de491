// Package olmv1 runs the resolver, the renderer and the CRD preflight of OLM v1
// (operator-controller) in process, with no API server.
package olmv1

import (
	"context"
	"io"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	ocv1 "github.com/operator-framework/operator-controller/api/v1"
	"github.com/operator-framework/operator-controller/internal/operator-controller/bundleutil"
	"github.com/operator-framework/operator-controller/internal/operator-controller/catalogmetadata/cache"
	catalogclient "github.com/operator-framework/operator-controller/internal/operator-controller/catalogmetadata/client"
	"github.com/operator-framework/operator-controller/internal/operator-controller/features"
	"github.com/operator-framework/operator-controller/internal/operator-controller/resolve"
	"github.com/operator-framework/operator-registry/alpha/declcfg"
)

// SetReleaseSupport sets the feature gate BundleReleaseSupport for the whole
// process. All other gates keep their defaults.
func SetReleaseSupport(on bool) error {
	return features.OperatorControllerFeatureGate.SetFromMap(map[string]bool{string(features.BundleReleaseSupport): on})
}

// A Catalog is a ClusterCatalog that is being served.
type Catalog struct {
	resolver resolve.CatalogResolver
}

// NewCatalog stores a file-based catalog in an empty folder, as OLM v1 does.
// Each resolution reads it back from there.
func NewCatalog(dir string, blobs io.Reader) (*Catalog, error) {
	const name, image = "catalog", "example.com/catalog"
	stored := cache.NewFilesystemCache(dir)
	if _, err := stored.Put(name, image, blobs, nil); err != nil {
		return nil, err
	}
	list := func(context.Context, ...client.ListOption) ([]ocv1.ClusterCatalog, error) {
		return []ocv1.ClusterCatalog{{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Status: ocv1.ClusterCatalogStatus{
				Conditions:     []metav1.Condition{{Type: ocv1.TypeServing, Status: metav1.ConditionTrue}},
				ResolvedSource: &ocv1.ResolvedCatalogSource{Image: &ocv1.ResolvedImageSource{Ref: image}},
			},
		}}, nil
	}
	return &Catalog{resolve.CatalogResolver{
		WalkCatalogsFunc: resolve.CatalogWalker(list, catalogclient.New(stored, nil).GetPackage),
		Validations:      []resolve.ValidationFunc{resolve.NoDependencyValidation},
	}}, nil
}

// Resolve returns what a ClusterExtension records as installed after one
// reconcile. For a fresh install, installed is nil.
func (c *Catalog) Resolve(ctx context.Context, filter ocv1.CatalogFilter, installed *ocv1.BundleMetadata) (*ocv1.BundleMetadata, error) {
	extension := &ocv1.ClusterExtension{Spec: ocv1.ClusterExtensionSpec{Source: ocv1.SourceConfig{Catalog: &filter}}}
	bundle, version, _, err := c.resolver.Resolve(log.IntoContext(ctx, logr.Discard().WithName("olmv1")), extension, installed)
	if err != nil {
		return nil, err
	}
	return new(bundleutil.MetadataFor(bundle.Name, *version)), nil
}

// Installed returns what a ClusterExtension records of a bundle that it installed.
func Installed(bundle declcfg.Bundle) (*ocv1.BundleMetadata, error) {
	version, err := bundleutil.GetVersionAndRelease(bundle)
	if err != nil {
		return nil, err
	}
	return new(bundleutil.MetadataFor(bundle.Name, *version)), nil
}

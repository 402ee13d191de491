package olmv1

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	ocv1 "github.com/operator-framework/operator-controller/api/v1"
	"github.com/operator-framework/operator-controller/internal/operator-controller/labels"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/bundle/source"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/preflights/crdupgradesafety"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/render"
	"github.com/operator-framework/operator-controller/internal/operator-controller/rukpak/render/registryv1"
)

// Render returns the objects that OLM v1 applies for the files of a bundle
// image, or its refusal. The renderer itself refuses a bundle that lacks the
// AllNamespaces install mode.
func Render(files fs.FS) ([]client.Object, error) {
	bundle, err := source.FromFS(files).GetBundle()
	if err != nil {
		return nil, err
	}
	// This one check is restated from the applier, which would link all of Helm.
	if len(bundle.CSV.Spec.APIServiceDefinitions.Owned) > 0 {
		return nil, errors.New("unsupported bundle: it owns an API service")
	}
	return registryv1.Renderer.Render(bundle, "operators")
}

// RenderUnchecked is Render for a bundle in any install mode, and with no
// checks of the bundle. It lets a test put every CRD through the preflight.
func RenderUnchecked(files fs.FS) ([]client.Object, error) {
	bundle, err := source.FromFS(files).GetBundle()
	if err != nil {
		return nil, err
	}
	return render.ResourceGenerators(registryv1.ResourceGenerators).GenerateResources(&bundle, render.Options{
		InstallNamespace: "operators", TargetNamespaces: []string{"operators"}, UniqueNameGenerator: render.DefaultUniqueNameGenerator,
	})
}

// OwnerLabels returns those that OLM v1 puts on the objects of a ClusterExtension.
func OwnerLabels(extension string) map[string]string {
	return map[string]string{labels.OwnerKindKey: ocv1.ClusterExtensionKind, labels.OwnerNameKey: extension}
}

// A Cluster holds the CRDs of one ClusterExtension. The zero value has none.
type Cluster struct {
	crdclient.CustomResourceDefinitionInterface
	crds map[string]*apiextensionsv1.CustomResourceDefinition
}

// Get answers the one call that the preflight makes of an API server.
func (c *Cluster) Get(_ context.Context, name string, _ metav1.GetOptions) (*apiextensionsv1.CustomResourceDefinition, error) {
	if crd := c.crds[name]; crd != nil {
		return crd.DeepCopy(), nil
	}
	return nil, apierrors.NewNotFound(apiextensionsv1.Resource("customresourcedefinitions"), name)
}

// Preflight returns the verdict of the CRD upgrade safety check on applying objects.
func (c *Cluster) Preflight(ctx context.Context, objects []client.Object) error {
	return crdupgradesafety.NewPreflight(c).Upgrade(ctx, objects)
}

// Store keeps the CRDs among the objects as an API server does: with defaults,
// and with a status that names every version that was ever the storage version. One
// that a CRD drops is taken to have been migrated. As Helm does, it deletes the CRDs
// that the objects no longer include.
func (c *Cluster) Store(objects []client.Object) {
	crds := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, object := range objects {
		crd, ok := object.DeepCopyObject().(*apiextensionsv1.CustomResourceDefinition)
		if !ok || crd.APIVersion != apiextensionsv1.SchemeGroupVersion.String() {
			continue
		}
		crd.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
		if old := c.crds[crd.Name]; old != nil {
			stored := slices.DeleteFunc(slices.Concat(old.Status.StoredVersions, crd.Status.StoredVersions), func(name string) bool {
				return !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == name })
			})
			slices.Sort(stored)
			crd.Status.StoredVersions = slices.Compact(stored)
		}
		crds[crd.Name] = crd
	}
	c.crds = crds
}

package oci

import (
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// ResourceName returns the last part of an image's repository, as a name for
// the object that offers it.
func ResourceName(image string) string {
	repository := strings.TrimSuffix(Pinned(image, ""), "@")
	return strings.NewReplacer("_", "-", ".", "-").Replace(path.Base(repository))
}

// CheckName says why OLM could not name a catalog's Service so.
func CheckName(name string) error {
	if validation.IsDNS1035Label(name) != nil {
		return fmt.Errorf("%q is not up to 63 lower-case letters, digits and hyphens, beginning with a letter", name)
	}
	return nil
}

type object = map[string]any

// CatalogSource returns the YAML that offers an image to OLM v0. For an image
// without opm, OLM copies the catalog out and serves it with its own.
func CatalogSource(name, namespace, image string, hasOPM bool) ([]byte, error) {
	pod := object{"securityContextConfig": "restricted"}
	if !hasOPM {
		pod["extractContent"] = object{"catalogDir": ConfigsDir}
	}
	return encode(object{
		"apiVersion": "operators.coreos.com/v1alpha1", "kind": "CatalogSource",
		"metadata": object{"name": name, "namespace": namespace},
		"spec":     object{"sourceType": "grpc", "image": image, "grpcPodConfig": pod},
	})
}

// ClusterCatalog returns the YAML that offers an image to OLM v1.
func ClusterCatalog(name, image string) ([]byte, error) {
	return encode(object{
		"apiVersion": "olm.operatorframework.io/v1", "kind": "ClusterCatalog",
		"metadata": object{"name": name},
		"spec":     object{"source": object{"type": "Image", "image": object{"ref": image}}},
	})
}

func encode(o object) ([]byte, error) {
	node, err := yamldoc.From(o)
	if err != nil {
		return nil, err
	}
	return node.YAML()
}

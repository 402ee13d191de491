package install

import (
	"cmp"
	"maps"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/kube/crd"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const (
	kindCRD                = "CustomResourceDefinition"
	kindDeployment         = "Deployment"
	kindServiceAccount     = "ServiceAccount"
	kindService            = "Service"
	kindSecret             = "Secret"
	kindConfigMap          = "ConfigMap"
	kindRole               = "Role"
	kindClusterRole        = "ClusterRole"
	kindRoleBinding        = "RoleBinding"
	kindClusterRoleBinding = "ClusterRoleBinding"
	kindPriorityClass      = "PriorityClass"
	kindVolumeClaim        = "PersistentVolumeClaim"
)

// content is an object as OLM and the API server decode it, with their defaults.
// So the order of its keys does not count, and nor do keys that its type lacks.
// Bundles share a content, which must not be changed.
type content struct {
	apiVersion, kind, name string
	// err says why the object does not fit its type. The fields below are then unset.
	err error

	// Each of these is set for its own kinds.
	csv        *v1alpha1.ClusterServiceVersion
	crd        *crd.CRD
	deployment *appsv1.DeploymentSpec
	service    *corev1.Service
	store      *store
	roleRef    *rbacv1.RoleRef
	priority   *schedulingv1.PriorityClass

	// certified is true of a Deployment into which OLM mounts a certificate.
	certified bool

	// What is worked out for a content is kept with it.
	crdFaults parallel.Lazy[[]Fault]
	checked   parallel.Lazy[checkedCRD]
	packed    parallel.Lazy[int]
}

// store is a Secret or a ConfigMap.
type store struct {
	typ       corev1.SecretType
	immutable bool
	data      map[string]string
	// binary is the binaryData of a ConfigMap, which the API server keeps apart from its data.
	binary map[string][]byte
	// open is true if something on the cluster adds keys to it.
	open bool
}

// header is what every object has.
type header struct {
	metav1.TypeMeta
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
}

func decode(manifest catalog.Object, crds *crd.Reader) *content {
	c, data := &content{kind: manifest.Kind()}, manifest.JSON()
	switch c.kind {
	case v1alpha1.ClusterServiceVersionKind:
		if c.csv, c.err = yamldoc.Unmarshal[v1alpha1.ClusterServiceVersion](data); c.err == nil {
			c.apiVersion, c.name = c.csv.APIVersion, c.csv.Name
			return c
		}
	case kindCRD:
		if c.crd, c.err = crds.Parse(data); c.err == nil {
			c.apiVersion, c.name = c.crd.APIVersion, c.crd.Name
			return c
		}
	default:
		c.err = c.decodeSmall(data)
	}
	var h header
	yamldoc.BorrowJSON(data, func(root yamldoc.Node) { root.Decode(&h) }) // it takes what fits
	c.apiVersion, c.name = h.APIVersion, h.Metadata.Name
	return c
}

// decodeSmall decodes the kinds other than CSVs and CRDs.
func (c *content) decodeSmall(data []byte) (err error) {
	switch c.kind {
	case kindService:
		c.service, err = yamldoc.Unmarshal[corev1.Service](data)
	case kindSecret:
		c.store, err = decodeSecret(data)
	case kindConfigMap:
		c.store, err = decodeConfigMap(data)
	case kindRoleBinding, kindClusterRoleBinding:
		var binding *rbacv1.RoleBinding // both kinds have the same fields
		if binding, err = yamldoc.Unmarshal[rbacv1.RoleBinding](data); err == nil {
			c.roleRef = &binding.RoleRef
			c.roleRef.APIGroup = cmp.Or(c.roleRef.APIGroup, rbacv1.GroupName)
		}
	case kindPriorityClass:
		c.priority, err = yamldoc.Unmarshal[schedulingv1.PriorityClass](data)
	case kindRole, kindClusterRole:
		_, err = yamldoc.Unmarshal[rbacv1.ClusterRole](data) // it has every field of a Role
	case kindServiceAccount:
		_, err = yamldoc.Unmarshal[corev1.ServiceAccount](data)
	}
	return err
}

func decodeSecret(data []byte) (*store, error) {
	secret, err := yamldoc.Unmarshal[corev1.Secret](data)
	if err != nil {
		return nil, err
	}
	s := newStore(secret.Immutable, secret.Data, secret.StringData)
	s.typ = cmp.Or(secret.Type, corev1.SecretTypeOpaque)
	s.open = secret.Type == corev1.SecretTypeServiceAccountToken
	return s, nil
}

func decodeConfigMap(data []byte) (*store, error) {
	m, err := yamldoc.Unmarshal[corev1.ConfigMap](data)
	if err != nil {
		return nil, err
	}
	s := newStore(m.Immutable, m.BinaryData, m.Data)
	s.binary = m.BinaryData
	s.open = m.Labels["config.openshift.io/inject-trusted-cabundle"] == "true" || serviceCAAnnotation(m.Annotations, "inject-cabundle") == "true"
	return s, nil
}

func newStore(immutable *bool, binary map[string][]byte, text map[string]string) *store {
	s := &store{immutable: immutable != nil && *immutable, data: map[string]string{}}
	for key, value := range binary {
		s.data[key] = string(value)
	}
	maps.Copy(s.data, text)
	return s
}

// serviceCAAnnotation returns an annotation of OpenShift's service CA, which has
// two spellings of each.
func serviceCAAnnotation(annotations map[string]string, name string) string {
	return cmp.Or(annotations["service.beta.openshift.io/"+name], annotations["service.alpha.openshift.io/"+name])
}

// Package extension decodes the objects of OLM v1: ClusterExtensions and
// ClusterCatalogs. Its types follow api/v1 of operator-controller v1.11.0.
package extension

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// The API of OLM v1. Both kinds are cluster-scoped.
const (
	Group       = "olm.operatorframework.io"
	APIVersion  = Group + "/v1"
	Kind        = "ClusterExtension"
	CatalogKind = "ClusterCatalog"
)

// The types of a ClusterExtension's conditions.
const (
	TypeInstalled         = "Installed"
	TypeProgressing       = "Progressing" // a ClusterCatalog has it too
	TypeDeprecated        = "Deprecated"
	TypePackageDeprecated = "PackageDeprecated"
	TypeChannelDeprecated = "ChannelDeprecated"
	TypeBundleDeprecated  = "BundleDeprecated"
)

// The reasons of Installed and Progressing. Progressing is True with the reason
// Succeeded when there is nothing left to do.
const (
	ReasonSucceeded                = "Succeeded"
	ReasonFailed                   = "Failed"
	ReasonAbsent                   = "Absent"
	ReasonRollingOut               = "RollingOut"
	ReasonRetrying                 = "Retrying"
	ReasonBlocked                  = "Blocked"
	ReasonInvalidConfiguration     = "InvalidConfiguration"
	ReasonProgressDeadlineExceeded = "ProgressDeadlineExceeded"
)

// The labels that OLM v1 puts on each object that it installs.
const (
	OwnerKindLabel = Group + "/owner-kind"
	OwnerNameLabel = Group + "/owner-name"
)

// The values of the spec's enumerations.
const (
	SourceTypeCatalog = "Catalog"
	CatalogProvided   = "CatalogProvided"
	SelfCertified     = "SelfCertified"
	EnforcementNone   = "None"
	EnforcementStrict = "Strict"
)

// ClusterExtension asks OLM v1 to install one package and keep it up to date.
type ClusterExtension struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec   `json:"spec"`
	Status            Status `json:"status,omitzero"`
}

// Decode reads a ClusterExtension. What fits is filled in even if there are errors.
func Decode(o *objects.Object) (*ClusterExtension, []*yamldoc.Error) {
	e := &ClusterExtension{}
	return e, yamldoc.Decoder{Exact: true}.Decode(o.Node, e)
}

// Spec is that of a ClusterExtension.
type Spec struct {
	// Namespace is where the operator runs. OLM v1 does not create it.
	Namespace string `json:"namespace"`
	// ServiceAccount is ignored by v1.11.0. Older releases require it, and
	// install with its permissions.
	ServiceAccount ServiceAccount `json:"serviceAccount,omitzero"`
	Source         Source         `json:"source"`
	Install        Install        `json:"install,omitzero"`
	// Config and ProgressDeadlineMinutes are only in the experimental CRD.
	Config                  Config `json:"config,omitzero"`
	ProgressDeadlineMinutes int32  `json:"progressDeadlineMinutes,omitempty"`
}

// ServiceAccount names one in the Spec's namespace.
type ServiceAccount struct {
	Name string `json:"name"`
}

// Source says where the bundles come from.
type Source struct {
	SourceType string `json:"sourceType"`
	Catalog    Filter `json:"catalog"`
}

// Filter says which bundles of which ClusterCatalogs may be installed.
type Filter struct {
	PackageName string `json:"packageName"`
	// Version is a range. Empty, it admits every version.
	Version string `json:"version,omitempty"`
	// Channels are pooled. None means all.
	Channels []string              `json:"channels,omitempty"`
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
	// UpgradeConstraintPolicy is CatalogProvided if empty. SelfCertified
	// ignores the edges.
	UpgradeConstraintPolicy string `json:"upgradeConstraintPolicy,omitempty"`
}

// Install holds the switch of the CRD preflight.
type Install struct {
	Preflight struct {
		CRDUpgradeSafety struct {
			// Enforcement is EnforcementStrict if empty.
			Enforcement string `json:"enforcement"`
		} `json:"crdUpgradeSafety"`
	} `json:"preflight"`
}

// Config is handed to the bundle.
type Config struct {
	ConfigType string       `json:"configType"`
	Inline     yamldoc.Node `json:"inline"`
}

// Status is that of a ClusterExtension.
type Status struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Install is nil until a bundle has been installed.
	Install *struct {
		Bundle Bundle `json:"bundle"`
	} `json:"install,omitempty"`
	// ActiveRevisions are set only under the BoxcutterRuntime feature gate.
	ActiveRevisions []Revision `json:"activeRevisions,omitempty"`
}

// Bundle is an installed bundle.
type Bundle struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Release string `json:"release,omitempty"`
}

// Revision is a set of objects that is installed or being rolled out.
type Revision struct {
	Name       string             `json:"name"`
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

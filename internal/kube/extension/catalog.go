package extension

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// NameLabel is the label in which catalogd repeats a ClusterCatalog's name.
const NameLabel = Group + "/metadata.name"

// TypeServing is the condition of a ClusterCatalog whose content can be read,
// and the rest are its reasons.
const (
	TypeServing                    = "Serving"
	ReasonAvailable                = "Available"
	ReasonUnavailable              = "Unavailable"
	ReasonUserSpecifiedUnavailable = "UserSpecifiedUnavailable"
)

// The values of CatalogSpec's enumerations.
const (
	SourceTypeImage = "Image"
	ModeAvailable   = "Available"
	ModeUnavailable = "Unavailable"
)

// ClusterCatalog offers the packages of a catalog image to OLM v1.
type ClusterCatalog struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              CatalogSpec   `json:"spec"`
	Status            CatalogStatus `json:"status,omitzero"`
}

// DecodeCatalog reads a ClusterCatalog. What fits is filled in even if there are errors.
func DecodeCatalog(o *objects.Object) (*ClusterCatalog, []*yamldoc.Error) {
	c := &ClusterCatalog{}
	return c, yamldoc.Decoder{Exact: true}.Decode(o.Node, c)
}

// CatalogSpec is that of a ClusterCatalog.
type CatalogSpec struct {
	Source CatalogSource `json:"source"`
	// Priority decides between catalogs that both offer a bundle. The highest wins.
	Priority int32 `json:"priority,omitempty"`
	// AvailabilityMode is ModeAvailable if empty.
	AvailabilityMode string `json:"availabilityMode,omitempty"`
}

// CatalogSource is the image of a ClusterCatalog.
type CatalogSource struct {
	Type  string `json:"type"`
	Image Image  `json:"image"`
}

// Image is a reference, and how often its tag is looked up again.
type Image struct {
	Ref                 string `json:"ref"`
	PollIntervalMinutes *int   `json:"pollIntervalMinutes,omitempty"`
}

// CatalogStatus is that of a ClusterCatalog.
type CatalogStatus struct {
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// ResolvedSource has the digest that is being served.
	ResolvedSource *CatalogSource `json:"resolvedSource,omitempty"`
	LastUnpacked   *metav1.Time   `json:"lastUnpacked,omitempty"`
}

// Disabled reports whether the resolver is told to pass the catalog over.
func (c *ClusterCatalog) Disabled() bool { return c.Spec.AvailabilityMode == ModeUnavailable }

// Selects reports whether the filter's selector matches the catalog, which is
// taken to have its NameLabel. No selector matches every catalog. The error is
// for a selector that is not valid.
func (f Filter) Selects(c *ClusterCatalog) (bool, error) {
	if f.Selector == nil {
		return true, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(f.Selector)
	if err != nil {
		return false, err
	}
	all := labels.Set{}
	maps.Copy(all, c.Labels)
	all[NameLabel] = c.Name
	return selector.Matches(all), nil
}

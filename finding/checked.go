package finding

import "encoding/json"

// Report is the result of a check. Having no findings means no more than
// Checked says.
type Report struct {
	Findings []Finding `json:"findings"`
	Checked  Checked   `json:"checked"`
}

// Checked says what a result covers, and what it does not.
type Checked struct {
	Packages int `json:"packages"`
	Bundles  int `json:"bundles"`
	// Against names what they were compared with, if anything, and Published
	// counts the bundles of it that were compared.
	Against   string `json:"against,omitempty"`
	Published int    `json:"published"`
	// OpenShift lists the versions, oldest first, where there is a catalog for each.
	OpenShift []string `json:"openshift,omitempty"`
	// Targets names the catalogs, where they are those of a project.
	Targets []string `json:"targets,omitempty"`
	// Sets counts sets of manifests.
	Sets int `json:"sets,omitempty"`
	// OLMv1 is nil unless the rules of OLM v1 were on.
	OLMv1     *Installable `json:"olmV1,omitempty"`
	Unchecked []Unchecked  `json:"unchecked"`
}

// Installable says which packages OLM v1 installs for a ClusterExtension that names
// only the package, on a cluster that has no other.
type Installable struct {
	// Packages counts those that it installs.
	Packages int `json:"installable"`
	// Refused names the others, sorted.
	Refused []string `json:"refused"`
}

// Unchecked is something that a check could not do. Its two parts read as one
// sentence, with a colon between them.
type Unchecked struct {
	// What is such as "CRDs of 14 hops not compared".
	What string `json:"what"`
	// Why is such as "their objects are in images".
	Why string `json:"why"`
}

// MarshalJSON writes an empty Unchecked as a list, and not as null.
func (c Checked) MarshalJSON() ([]byte, error) {
	type plain Checked
	c.Unchecked = append([]Unchecked{}, c.Unchecked...)
	return json.Marshal(plain(c))
}

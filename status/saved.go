package status

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// formatVersion is the version of the Document that this release writes.
const formatVersion = 1

// Document is the stored form of reports: what "olmgraph status -o json" prints.
// Keys may be added within a version. Every release reads all earlier versions.
type Document struct {
	Version int      `json:"version"`
	Reports []Report `json:"reports"`
}

// NewDocument returns the reports ready for encoding/json.
func NewDocument(reports []Report) Document {
	return Document{Version: formatVersion, Reports: append([]Report{}, reports...)}
}

// ParseDocument reads a stored Document, which errors call name.
func ParseDocument(name string, data []byte) (Document, error) {
	var roots []yamldoc.Node
	for root, err := range yamldoc.New(name, data).Roots() {
		if err != nil {
			return Document{}, err.Discreet()
		}
		roots = append(roots, root)
	}
	switch {
	case len(roots) == 0:
		return Document{}, fmt.Errorf("%s is empty; a shell empties a file that output is redirected to before it can be read", name)
	case len(roots) > 1 || roots[0].Get("reports").Kind() != yamldoc.List:
		return Document{}, fmt.Errorf("%s is not a report that was saved as JSON", name)
	}
	root := roots[0]
	doc := Document{Version: formatVersion}
	errs := root.Decode(&doc)
	if doc.Version < 1 || doc.Version > formatVersion {
		return Document{}, fmt.Errorf("%s: this olmgraph reads report format %d, not %d", root.Get("version").Pos().Location(), formatVersion, doc.Version)
	}
	if len(errs) > 0 {
		return Document{}, errs[0]
	}
	for _, r := range doc.Reports {
		for i := range r.Conditions {
			r.Conditions[i].LastTransitionTime = stamp(r.Conditions[i].LastTransitionTime)
		}
		for i := range r.Findings {
			r.Findings[i].Since = stamp(r.Findings[i].Since)
		}
	}
	return doc, nil
}

// stamp returns t as it survives being stored: in UTC, to the second.
func stamp(t metav1.Time) metav1.Time {
	if t.IsZero() {
		return metav1.Time{}
	}
	return metav1.NewTime(t.Rfc3339Copy().UTC())
}

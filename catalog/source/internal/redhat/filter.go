package redhat

import (
	"cmp"
	"fmt"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// AnnotationVersions says which OpenShift versions a bundle is for.
const AnnotationVersions = "com.redhat.openshift.versions"

// Omits reports whether the bundle's annotation keeps it out of a catalog that
// serves the versions, which it does unless it has them all.
func Omits(versions []openshift.Version, b *bundle.Bundle) (bool, []finding.Finding) {
	if len(versions) == 0 {
		return false, nil
	}
	span, err := openshift.ParseSpan(b.Annotations[AnnotationVersions])
	if err == nil {
		return !span.Contains(versions[0]) || !span.Contains(versions[len(versions)-1]), nil
	}
	return false, []finding.Finding{{
		Rule: "invalid-bundle", Severity: finding.Error, Position: annotationPos(b), Bundle: b.Name,
		Message: fmt.Sprintf("cannot tell which OpenShift versions %s is for: %v", b.Name, err),
		Fix:     "write v4.12 for that and later, =v4.12 for only that, or v4.12-v4.14",
	}}
}

// annotationPos finds the annotation in the file that names the bundle's package.
func annotationPos(b *bundle.Bundle) finding.Position {
	if data, err := disk.Read(b.Pos.Package.File); err == nil {
		for root := range yamldoc.New(b.Pos.Package.File, data).Roots() {
			return cmp.Or(root.FieldFold("annotations").Value.Get(AnnotationVersions).Pos(), b.Pos.Package)
		}
	}
	return b.Pos.Package
}

// Package bundlecheck runs the default bundle validators of
// operator-framework/api, which operator-sdk bundle validate and the community
// pipelines apply, and gives what they say a position.
package bundlecheck

import (
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/operator-framework/api/pkg/manifests"
	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/api/pkg/validation"
	"github.com/operator-framework/api/pkg/validation/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsv1beta1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1beta1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/parallel"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

const rule = "bundle-validator"

// Check returns what the validators say of the bundles of one package, which
// are oldest first and were read without error. Upstream's warnings are advice,
// so they become notes, each given only for the newest bundle that earns it.
// The only error is that of ctx.
func Check(ctx context.Context, bundles []*bundle.Bundle) ([]finding.Finding, error) {
	verdicts, err := parallel.Map(ctx, bundles, new(checker).check)
	var findings []finding.Finding
	advised := map[string]int{}
	for _, f := range slices.Backward(slices.Concat(verdicts...)) {
		if f.Severity == finding.Note {
			if advised[f.Message]++; advised[f.Message] > 1 {
				continue
			}
		}
		findings = append(findings, f)
	}
	for i, f := range findings {
		if older := advised[f.Message] - 1; older > 0 {
			findings[i].Detail = "The same goes for " + printable.Count(older, "older bundle") + "."
		}
	}
	return findings, err
}

// checker validates a CRD that several bundles share only once.
type checker struct{ crds sync.Map }

func (c *checker) check(b *bundle.Bundle) []finding.Finding {
	var findings []finding.Finding
	report := func(o bundle.Object, results []errors.ManifestResult) {
		for _, r := range results {
			for _, e := range slices.Concat(r.Errors, r.Warnings) {
				findings = append(findings, describe(b, o, e))
			}
		}
	}
	whole := &manifests.Bundle{Name: b.Name, Package: b.Package, Channels: b.Channels, DefaultChannel: b.DefaultChannel}
	var csv bundle.Object
	for _, o := range b.Objects {
		switch {
		case o.Kind == v1alpha1.ClusterServiceVersionKind && whole.CSV == nil:
			csv, whole.CSV = o, &v1alpha1.ClusterServiceVersion{}
			if err := json.Unmarshal(o.JSON, whole.CSV); err != nil {
				report(o, unparsable(err))
				return findings
			}
		case o.Kind == "CustomResourceDefinition":
			load, _ := c.crds.LoadOrStore(string(o.JSON), sync.OnceValue(func() checkedCRD { return checkCRD(o) }))
			crd := load.(func() checkedCRD)()
			whole.V1CRDs, whole.V1beta1CRDs = append(whole.V1CRDs, crd.v1...), append(whole.V1beta1CRDs, crd.v1beta1...)
			report(o, crd.results)
		default:
			if u := new(unstructured.Unstructured); u.UnmarshalJSON(o.JSON) == nil {
				whole.Objects = append(whole.Objects, u)
			}
		}
	}
	if whole.CSV != nil {
		whole.Size, whole.CompressedSize = sizes(b.Objects)
		report(csv, validation.DefaultBundleValidators.Validate(whole.CSV, whole))
	}
	return findings
}

func unparsable(err error) []errors.ManifestResult {
	return []errors.ManifestResult{{Errors: []errors.Error{errors.ErrInvalidParse("it does not fit its type: "+err.Error(), nil)}}}
}

// checkedCRD is a CRD in one of its two forms, with the verdict on it.
type checkedCRD struct {
	v1      []*apiextensionsv1.CustomResourceDefinition
	v1beta1 []*apiextensionsv1beta1.CustomResourceDefinition
	results []errors.ManifestResult
}

func checkCRD(o bundle.Object) checkedCRD {
	var c checkedCRD
	var crd any
	if o.APIVersion == apiextensionsv1beta1.SchemeGroupVersion.String() {
		c.v1beta1 = append(c.v1beta1, &apiextensionsv1beta1.CustomResourceDefinition{})
		crd = c.v1beta1[0]
	} else {
		c.v1 = append(c.v1, &apiextensionsv1.CustomResourceDefinition{})
		crd = c.v1[0]
	}
	if err := json.Unmarshal(o.JSON, crd); err != nil {
		c.results = unparsable(err)
	} else {
		c.results = validation.DefaultBundleValidators.Validate(crd)
	}
	return c
}

type counter int64

func (c *counter) Write(p []byte) (int, error) {
	*c += counter(len(p))
	return len(p), nil
}

// sizes returns the size of the objects, and at least what they compress to.
// Compressing is slow, and matters only near the limit of a ConfigMap.
func sizes(objects []bundle.Object) (plain, compressed int64) {
	const nearLimit = 800_000
	for _, o := range objects {
		plain += int64(len(o.JSON))
	}
	if plain < nearLimit {
		return plain, plain
	}
	var total counter
	for _, o := range objects {
		w := gzip.NewWriter(&total)
		_, _ = w.Write(o.JSON) // a counter cannot fail
		_ = w.Close()
	}
	return plain, int64(total)
}

func describe(b *bundle.Bundle, o bundle.Object, e errors.Error) finding.Finding {
	message, _, _ := strings.Cut(strings.TrimPrefix(e.Detail, "("+b.Name+") "), "\n")
	switch value := fmt.Sprint(e.BadValue); {
	case e.Field != "" && !strings.Contains(message, e.Field):
		message = e.Field + ": " + message
	case e.Type == errors.ErrorInvalidOperation || e.Type == errors.ErrorInvalidParse && e.BadValue != nil:
		value, _, _ = strings.Cut(value, "\n")
		message += ": " + value
	}
	f := finding.Finding{Rule: rule, Severity: finding.Note, Message: message, Package: b.Package, Bundle: b.Name}
	if f.Position = cmp.Or(locate(o, e), finding.Position{File: o.File}); e.Level == errors.LevelError {
		f.Severity, f.Fix = finding.Error, "correct that in the bundle"
	}
	return f
}

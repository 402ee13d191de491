package conformance

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/operator-framework/operator-controller/olmv1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/olmgraph/olmgraph/internal/kube/crdsafety"
)

var refusedCRD = regexp.MustCompile(`validating upgrade for CRD "([^"]+)"`)

// refusedCRDs returns the CRDs that the preflight refuses each time. It compares lists
// that come in any order, and OLM v1 retries, so one refusal is not the last word.
func refusedCRDs(cluster *olmv1.Cluster, objects []client.Object, expected []string) []string {
	var names []string
	for range 200 {
		names = nil
		if err := cluster.Preflight(context.Background(), objects); err != nil {
			for _, match := range refusedCRD.FindAllStringSubmatch(err.Error(), -1) {
				names = append(names, match[1])
			}
		}
		if slices.Sort(names); len(names) <= len(expected) {
			break
		}
	}
	return names
}

// agreeOnHops takes a cluster through the bundles, and compares the CRDs that are
// refused at each hop. The cluster goes on as if the preflight had been turned off.
func agreeOnHops(t failer, bundles []v1Bundle, met tally) {
	var cluster olmv1.Cluster
	var preflight crdsafety.Preflight
	var history crdsafety.History
	for i, b := range bundles {
		objects, err := olmv1.RenderUnchecked(b.files)
		if err != nil {
			t.Fatalf("%s: %v", b.Name, err)
		}
		if i > 0 {
			var refusals []crdsafety.Refusal
			refusals, history, err = preflight.Hop(crdsafety.Read(&preflight, bundles[i-1].Manifests()), crdsafety.Read(&preflight, b.Manifests()), history)
			var ours []string
			for _, r := range refusals {
				ours = append(ours, r.CRD)
				met.note("refused for an earlier stored version", r.OnlyWithHistory)
			}
			if theirs := refusedCRDs(&cluster, objects, ours); err != nil || !slices.Equal(ours, theirs) {
				t.Fatalf("from %s to %s we refuse %+v (%v), and OLM v1: %v", bundles[i-1].Name, b.Name, refusals, err, cluster.Preflight(context.Background(), objects))
			}
			met["hops"]++
			met.note("refused hops", len(ours) > 0)
		}
		cluster.Store(objects)
	}
}

// keywordValues holds what a schema's keywords may be changed to.
var keywordValues = map[string][]any{
	"description": {"New.", "Newer."}, "title": {"A"}, "type": {"integer", "number"}, "format": {"uri"},
	"default": {object{"a": 1, "b": 2}, "a"}, "enum": {[]string{"a"}, []string{"a", "b"}}, "pattern": {"^a", "^b"},
	"maxLength": {5, 9}, "minimum": {0, 1}, "nullable": {true}, "required": {[]string{"a"}, []string{"a", "b"}},
	"properties":                           {object{"a": object{"type": "string"}}, object{"a": object{"type": "string"}, "b": object{}}},
	"additionalProperties":                 {object{"description": "Any."}, object{"description": "All."}},
	"x-kubernetes-preserve-unknown-fields": {true},
}

// drawSchema returns a schema that may differ from another in some of the keywords.
func drawSchema(t *rapid.T, like object, keywords []string) object {
	schema := maps.Clone(like)
	for _, keyword := range keywords {
		switch oneOf(t, "change", "none", "set", "set", "drop") {
		case "set":
			schema[keyword] = oneOf(t, keyword, keywordValues[keyword]...)
		case "drop":
			delete(schema, keyword)
		}
	}
	return schema
}

func TestV1Preflight(t *testing.T) {
	t.Parallel()
	met := tally{}
	rapid.Check(t, func(t *rapid.T) {
		schemas := map[string]object{"v1alpha1": {"type": "object"}, "v1": {"type": "object"}}
		// With many keywords at once, one refusal would hide a wrong verdict on another.
		all := slices.Sorted(maps.Keys(keywordValues))
		keywords := []string{oneOf(t, "keyword", all...), oneOf(t, "second keyword", all...)}[:oneOf(t, "keywords", 1, 1, 2)]
		var bundles []v1Bundle
		for _, version := range []string{"1.0.0", "1.1.0", "1.2.0"} {
			files := quietly(t, func(t *rapid.T) fstest.MapFS { return drawRelease(t, version, schemas, keywords) })
			logFiles(t, files)
			bundles = append(bundles, readV1Bundle(t, files, "bundle"))
		}
		agreeOnHops(t, bundles, met)
	})
	met.require(t, "hops", "refused hops", "refused for an earlier stored version")
}

// drawRelease returns a bundle whose CRD has some of the versions, and changes their
// schemas for the next.
func drawRelease(t *rapid.T, version string, schemas map[string]object, keywords []string) fstest.MapFS {
	var versions []object
	for i, name := range oneOf(t, "versions", []string{"v1"}, []string{"v1"}, []string{"v1alpha1"}, []string{"v1", "v1alpha1"}, []string{"v1", "v1alpha1"}, []string{"v1alpha1", "v1"}) {
		schemas[name] = drawSchema(t, schemas[name], keywords)
		root := object{"type": "object", "properties": object{"spec": schemas[name]}}
		versions = append(versions, object{"name": name, "storage": i == 0, "served": !chance(t, 8, "unserved"), "schema": object{"openAPIV3Schema": root}})
	}
	crd := widgetCRD(versions...)
	crd["status"] = object{"storedVersions": []string{"v0"}}
	crd["spec"].(object)["scope"] = rarely(t, "scope", "Namespaced", "Cluster", "Namespaced")
	crd["spec"].(object)["conversion"] = rarely(t, "conversion", nil, object{"strategy": "Webhook"}, object{"strategy": "None"})
	spec, finish := plainBundle(version)
	if chance(t, 4, "conversion webhook") {
		spec["webhookdefinitions"] = []object{{"type": "ConversionWebhook", "generateName": "c.example.com", "deploymentName": "op", "conversionCRDs": []string{"widgets.example.com"}}}
	}
	return finish(crd)
}

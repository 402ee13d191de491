//go:build e2e && linux

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

const v1Objects = `
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {name: NAME}
spec: {source: {type: Image, image: {ref: "example.com/catalog:1"}}}
---
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: gadget}
spec:
  namespace: NAME
  source: {sourceType: Catalog, catalog: {packageName: gadget}}
`

// OLM v1's controllers do not run. The API server has their real CRDs, and the test
// writes each status, which the server holds to those.
func TestStatusReadsClusterExtensions(t *testing.T) {
	s := newScenario(t)
	module, err := goCommand(t.Context(), "list", "-m", "-f", "{{.Dir}}", "github.com/operator-framework/operator-controller")
	s.must(err)
	for component, plural := range map[string]string{"operator-controller": "clusterextensions", "catalogd": "clustercatalogs"} {
		s.apply(filepath.Join(module, "helm/olmv1/base", component, "crd/standard/olm.operatorframework.io_"+plural+".yaml"))
	}
	s.write("v1.yaml", strings.ReplaceAll(v1Objects, "NAME", s.namespace))
	s.apply("v1.yaml")
	condition := func(conditionType, reason, message string) string {
		return fmt.Sprintf(`{"type":%q,"status":"True","reason":%q,"message":%q,"observedGeneration":1,"lastTransitionTime":"2020-01-01T00:00:00Z"}`, conditionType, reason, message)
	}
	setStatus := func(object, rest string, conditions ...string) {
		s.kubectl("patch", object, "--subresource=status", "--type=merge", "--patch", `{"status":{`+rest+`"conditions":[`+strings.Join(conditions, ",")+`]}}`)
	}
	atRest := condition("Progressing", "Succeeded", "")
	setStatus("clustercatalog/"+s.namespace, "", condition("Serving", "Available", ""), atRest)
	s.waitForReasons("False:OLM_NotInstalled True:OLM_Installing False", 1, "gadget")

	s.kubectl("create", "deployment", "gadget", "--image", "example.com/gadget:1")
	s.kubectl("label", "deployment", "gadget", "olm.operatorframework.io/owner-kind=ClusterExtension", "olm.operatorframework.io/owner-name=gadget")
	installed := condition("Installed", "Succeeded", "")
	setStatus("clusterextension/gadget", `"install":{"bundle":{"name":"gadget.v1.0.0","version":"1.0.0"}},`, installed, atRest)
	s.waitForReasons("True False False", 0, "gadget", "--version", "1.0.0")

	setStatus("clusterextension/gadget", "", installed, condition("Progressing", "Retrying", `no bundles found for package "gadget"`))
	const unresolved = "True False True:Catalog_Unsatisfiable"
	s.waitForReasons(unresolved, 1, "gadget")
	s.write("dump.yaml", s.kubectl("get", "clusterextensions,clustercatalogs,deployments,replicasets,pods", "--output", "yaml"))
	s.waitForReasons(unresolved, 1, "gadget", "--filename", "dump.yaml")
}

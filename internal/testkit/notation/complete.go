// Package notation completes the short examples of tests and rule pages, which
// give only the blobs or manifests that matter.
package notation

import (
	"context"
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// Rest returns the blobs that the files lack: an olm.package whose default is
// its first channel, and for each entry a bundle with the version in its name.
func Rest(ctx context.Context, files ...catalog.File) ([]byte, error) {
	c, err := catalog.Parse(ctx, "", files...)
	if err != nil {
		return nil, err
	}
	var b strings.Builder
	for _, p := range c.Packages {
		if p.Undeclared && len(p.Channels) > 0 {
			fmt.Fprintf(&b, "---\nschema: olm.package\nname: %q\ndefaultChannel: %q\n", p.Name, p.Channels[0].Name)
		}
		has := map[string]bool{}
		for _, bundle := range p.Bundles {
			has[bundle.Name] = true
		}
		for _, channel := range p.Channels {
			for _, e := range channel.Entries {
				if v, ok := graph.VersionInName(e.Name); ok && !has[e.Name] {
					has[e.Name] = true
					b.WriteString(Blob(p.Name, e.Name, v.String()) + Metadata)
				}
			}
		}
	}
	return []byte(b.String()), nil
}

// Metadata is the property that a Blob needs to be the head of a channel.
const Metadata = "  - {type: olm.csv.metadata, value: {}}\n"

// Blob returns a plain olm.bundle. More properties may be appended to it.
func Blob(pkg, name, version string) string {
	return fmt.Sprintf(`---
schema: olm.bundle
package: %[1]q
name: %[2]q
image: example.com/bundle:v%[4]s
properties:
  - {type: olm.package, value: {packageName: %[1]q, version: %[3]q}}
`, pkg, name, version, strings.ReplaceAll(version, "+", "_"))
}

// Bundle returns, by path, the files of a plain bundle of package widget in
// channel stable.
func Bundle(version string) map[string]string {
	return map[string]string{
		"metadata/annotations.yaml": `annotations:
  operators.operatorframework.io.bundle.package.v1: widget
  operators.operatorframework.io.bundle.channels.v1: stable
`,
		"manifests/csv.yaml": fmt.Sprintf(`apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: widget.v%s
  annotations: {alm-examples: '[]'}
spec:
  version: %[1]s
  displayName: Widget
  minKubeVersion: 1.25.0
  installModes: [{type: AllNamespaces, supported: true}]
  install: {strategy: deployment}
`, version),
	}
}

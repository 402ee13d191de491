package main

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
)

// shapes are the rows of the growth table.
var shapes = []shape{
	{"N packages in one `index.yaml`, each with a new release", 50, oneIndex, "build @bundles --output-dir @catalog --image " + imageTemplate, 0},
	{"N packages in one `index.yaml`", 50, oneIndex, "build @bundles --output-dir @catalog --fresh --image " + imageTemplate, 0},
	{"N files, a folder and a namespace for each operator", 800, ownNamespaces, "manifests strip @manifests", 0},
	{"N files, a folder and a namespace for each operator", 800, ownNamespaces, "manifests check @manifests", 1},
	{"N files, a folder and a namespace for each operator", 800, ownNamespaces, "manifests plan @manifests --catalog @catalog", 1},
	{"N files in one folder, a namespace for each operator", 800, oneFolder, "manifests plan @manifests --catalog @catalog", 1},
	{"N files in one folder and namespace", 800, oneNamespace, "manifests strip @manifests", 0},
	{"N files in one folder and namespace", 800, oneNamespace, "manifests check @manifests", 1},
	{"N files in one folder and namespace", 800, oneNamespace, "manifests plan @manifests --catalog @catalog", 1},
	{"N kustomize overlays of one base", 50, manyOverlays, "manifests check @", 0},
	{"one kustomize overlay of N objects", 100, largeOverlay, "manifests check @", 0},
	{"N findings in a JSON catalog of one line", 1000, oneLine, "validate @", 1},
	{"one key N times", 400, repeatedKey, "validate @", 0},
	{"a range of N alternatives", 5000, longRange, "validate @", 0},
	{"N channels in a row", 200, channelsInARow, "add @catalog @bundles/widget/new --image " + imageTemplate, 0},
	{"N channels in a row", 200, channelsInARow, "path @catalog --from 1.0.0 --channel stable-0", 0},
	{"N channels in a row", 200, channelsInARow, "validate @catalog --against @published", 0},
	{"N channels of the same bundles", 200, channelsAlike, "add @catalog @bundles/widget/new --image " + imageTemplate, 0},
	{"N channels of the same bundles", 200, channelsAlike, "path @catalog --from 1.0.0 --channel stable-0", 0},
	{"N channels of the same bundles", 200, channelsAlike, "validate @catalog --against @published", 0},
	{"N packages that one bundle needs", 500, neededByOne, "path @ --package op-0", 0},
	{"N packages that each need the next one's API", 500, neededInTurn, "path @ --package op-0", 0},
	{"N packages that each need the next one's API", 500, neededInTurn, "filter @ --package op-0", 0},
	{"N channels in a row", 200, channelsInARow, "filter @catalog --package widget@>=1.1.0", 0},
	{"a channel of N entries", 2000, longChannel, "filter @catalog --package widget@>=1.1.0", 0},
	{"N operators in namespaces of their own", 200, fleet, "filter @catalog -f @manifests", 0},
	{"N operators in namespaces of their own", 200, fleet, "upgrade-plan -f @manifests" + twoVersions, 0},
	{"N operators in one namespace", 200, crowdedFleet, "upgrade-plan -f @manifests" + twoVersions, 0},
	{"a channel of N entries", 2000, longChannel, "upgrade-plan --installed widget/stable@1.0.0" + twoVersions, 0},
	{"N channels in a row", 200, channelsInARow, "upgrade-plan --installed widget/stable-0@1.0.0" + twoVersions, 0},
}

const twoVersions = " --catalog @catalog --from 4.16 --to 4.17"

// tree is a folder that is being written. It keeps the first error.
type tree struct {
	dir string
	err error
}

func (t *tree) file(name string, write func(io.Writer)) {
	if t.err == nil {
		_, t.err = writeFile(filepath.Join(t.dir, name), write)
	}
}

func (t *tree) text(name, format string, args ...any) {
	t.file(name, func(w io.Writer) { fmt.Fprintf(w, format, args...) })
}

func operatorName(i int) string { return fmt.Sprint("op-", i) }

func packageBlob(w io.Writer, pkg, defaultChannel string) {
	fmt.Fprintf(w, "---\nschema: olm.package\nname: %s\ndefaultChannel: %s\n", pkg, defaultChannel)
}

// channelBlob writes a channel of the releases 1.first.0 to 1.last.0, of which each
// replaces the one before.
func channelBlob(w io.Writer, pkg, name string, first, last int) {
	fmt.Fprintf(w, "---\nschema: olm.channel\npackage: %s\nname: %s\nentries:\n", pkg, name)
	for minor := first; minor <= last; minor++ {
		fmt.Fprintf(w, "- name: %s.v1.%d.0\n", pkg, minor)
		if minor > 0 {
			fmt.Fprintf(w, "  replaces: %s.v1.%d.0\n", pkg, minor-1)
		}
	}
}

// bundleBlob writes release 1.minor.0. The caller may go on with more properties.
func bundleBlob(w io.Writer, pkg string, minor int) {
	fmt.Fprintf(w, `---
schema: olm.bundle
name: %[1]s.v1.%[2]d.0
package: %[1]s
image: example.com/%[1]s-bundle:v1.%[2]d.0
properties:
- type: olm.package
  value:
    packageName: %[1]s
    version: 1.%[2]d.0
`, pkg, minor)
}

// smallPackage writes a package of one channel. Its last blob is its newest bundle.
func smallPackage(w io.Writer, pkg string, releases int) {
	packageBlob(w, pkg, "stable")
	channelBlob(w, pkg, "stable", 0, releases-1)
	for minor := range releases {
		bundleBlob(w, pkg, minor)
	}
}

// smallPackages writes a catalog of one file, in which each package has two releases.
func (t *tree) smallPackages(count int) {
	t.file("catalog/index.yaml", func(w io.Writer) {
		for i := range count {
			smallPackage(w, operatorName(i), 2)
		}
	})
}

const smallCSV = `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: %[1]s.v1.%[2]d.0
  namespace: %[3]s
spec:
  version: 1.%[2]d.0
  installModes:
  - type: AllNamespaces
    supported: true
  install:
    strategy: deployment
    spec:
      deployments: []
`

func (t *tree) bundle(folder, pkg, channel string, minor int) {
	dir := filepath.Join("bundles", pkg, folder)
	t.text(filepath.Join(dir, "metadata/annotations.yaml"), strings.ReplaceAll(annotations, "stable", channel), pkg)
	t.text(filepath.Join(dir, "manifests/csv.yaml"), smallCSV, pkg, minor, "placeholder")
}

func oneIndex(t *tree, packages int) {
	t.smallPackages(packages)
	for i := range packages {
		for minor := range 3 {
			t.bundle(fmt.Sprint(minor), operatorName(i), "stable", minor)
		}
	}
}

const (
	namespaceObject = "apiVersion: v1\nkind: Namespace\nmetadata:\n  name: %s\n"
	groupObject     = "apiVersion: operators.coreos.com/v1\nkind: OperatorGroup\nmetadata:\n  name: all\n  namespace: %s\n"
	configObject    = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\n  namespace: %s\ndata:\n  level: info\n"
	// subscriptionObject takes a package and a namespace.
	subscriptionObject = `apiVersion: operators.coreos.com/v1alpha1
kind: Subscription
metadata:
  name: %[1]s
  namespace: %[2]s
spec:
  name: %[1]s
  channel: stable
  source: catalog
  sourceNamespace: olm
`
)

// operators writes bootstrap manifests, and a catalog for them. There are two files for
// each namespace, and three for each operator.
func (t *tree) operators(count int, folderOf, namespaceOf func(pkg string) string) {
	for i := range count {
		pkg := operatorName(i)
		dir, ns := "manifests/"+folderOf(pkg)+"/", namespaceOf(pkg)
		t.text(dir+ns+"-namespace.yaml", namespaceObject, ns)
		t.text(dir+ns+"-group.yaml", groupObject, ns)
		t.text(dir+pkg+"-subscription.yaml", subscriptionObject, pkg, ns)
		t.text(dir+pkg+"-csv.yaml", smallCSV, pkg, 0, ns)
		t.text(dir+pkg+"-config.yaml", configObject, pkg, ns)
	}
	t.smallPackages(count)
}

func ownName(pkg string) string { return pkg }

func sharedName(string) string { return "shared" }

func ownNamespaces(t *tree, files int) { t.operators(files/5, ownName, ownName) }

func oneFolder(t *tree, files int) { t.operators(files/5, sharedName, ownName) }

func oneNamespace(t *tree, files int) { t.operators(files/3, sharedName, sharedName) }

// base writes a kustomization of one operator and some ConfigMaps.
func (t *tree) base(configMaps int) {
	t.text("base/namespace.yaml", namespaceObject, "widget")
	t.text("base/group.yaml", groupObject, "widget")
	t.text("base/subscription.yaml", subscriptionObject, "widget", "widget")
	t.file("base/kustomization.yaml", func(w io.Writer) {
		fmt.Fprint(w, "resources:\n- namespace.yaml\n- group.yaml\n- subscription.yaml\n")
		for i := range configMaps {
			fmt.Fprintf(w, "- config-%d.yaml\n", i)
		}
	})
	for i := range configMaps {
		t.text(fmt.Sprintf("base/config-%d.yaml", i), configObject, fmt.Sprint("config-", i), "widget")
	}
}

func (t *tree) overlay(i int) {
	t.text(fmt.Sprintf("overlays/cluster-%d/kustomization.yaml", i), `namespace: team-%[1]d
resources:
- ../../base
patches:
- target:
    kind: Subscription
  patch: |
    - op: replace
      path: /spec/channel
      value: stable-%[1]d
`, i)
}

func manyOverlays(t *tree, overlays int) {
	t.base(1)
	for i := range overlays {
		t.overlay(i)
	}
}

func largeOverlay(t *tree, objects int) {
	t.base(objects - 3)
	t.overlay(0)
}

// oneLine writes a catalog in which no entry of the channel has a bundle.
func oneLine(t *tree, findings int) {
	t.file("catalog.json", func(w io.Writer) {
		fmt.Fprint(w, `{"schema":"olm.package","name":"widget","defaultChannel":"stable"}`)
		fmt.Fprint(w, `{"schema":"olm.channel","package":"widget","name":"stable","entries":[{"name":"widget.v1.0.0"}`)
		for i := 1; i < findings; i++ {
			fmt.Fprintf(w, `,{"name":"widget.v1.%d.0","replaces":"widget.v1.%d.0"}`, i, i-1)
		}
		fmt.Fprint(w, "]}")
	})
}

func repeatedKey(t *tree, times int) {
	t.file("catalog.yaml", func(w io.Writer) {
		smallPackage(w, "widget", 1)
		fmt.Fprint(w, strings.Repeat("package: widget\n", times-1))
	})
}

func longRange(t *tree, alternatives int) {
	t.file("catalog.yaml", func(w io.Writer) {
		packageBlob(w, "widget", "stable")
		bundleBlob(w, "widget", 0)
		channelBlob(w, "widget", "stable", 0, 0)
		fmt.Fprint(w, "  skipRange: 0.0.0")
		for i := 1; i < alternatives; i++ {
			fmt.Fprintf(w, " || >=0.%[1]d.0 <0.%[1]d.5", i)
		}
		fmt.Fprintln(w)
	})
}

// channels writes a catalog, the same before its newest release, and the bundle of
// the next. The releases of each channel are given by span.
func (t *tree) channels(count int, span func(channel int) (first, last int)) {
	_, newest := span(count - 1)
	defaultChannel := fmt.Sprint("stable-", count-1)
	for dir, newest := range map[string]int{"catalog": newest, "published": newest - 1} {
		t.file(dir+"/catalog.yaml", func(w io.Writer) {
			packageBlob(w, "widget", defaultChannel)
			for i := range count {
				first, last := span(i)
				channelBlob(w, "widget", fmt.Sprint("stable-", i), first, min(last, newest))
			}
			for minor := range newest + 1 {
				bundleBlob(w, "widget", minor)
			}
		})
	}
	t.bundle("new", "widget", defaultChannel, newest+1)
}

// channelsInARow gives each channel two releases, which follow those of the channel before.
func channelsInARow(t *tree, count int) {
	t.channels(count, func(i int) (int, int) { return 2 * i, 2*i + 1 })
}

func channelsAlike(t *tree, count int) {
	t.channels(count, func(int) (int, int) { return 0, 2 })
}

func neededByOne(t *tree, packages int) {
	t.file("catalog.yaml", func(w io.Writer) {
		for i := packages; i >= 0; i-- {
			smallPackage(w, operatorName(i), 1)
		}
		for i := range packages {
			fmt.Fprintf(w, "- type: olm.package.required\n  value:\n    packageName: %s\n    versionRange: '>=1.0.0'\n", operatorName(i+1))
		}
	})
}

func neededInTurn(t *tree, packages int) {
	const api = "- type: %s\n  value:\n    group: example.com\n    version: v1\n    kind: Kind%d\n"
	t.file("catalog.yaml", func(w io.Writer) {
		for i := range packages {
			smallPackage(w, operatorName(i), 1)
			fmt.Fprintf(w, api, "olm.gvk", i)
			if i+1 < packages {
				fmt.Fprintf(w, api, "olm.gvk.required", i+1)
			}
		}
	})
}

func longChannel(t *tree, entries int) {
	t.file("catalog/catalog.yaml", func(w io.Writer) { smallPackage(w, "widget", entries) })
}

// subscribed writes a Subscription to the first release of each package of a catalog.
func (t *tree) subscribed(count int, namespaceOf func(pkg string) string) {
	t.file("manifests/subscriptions.yaml", func(w io.Writer) {
		for i := range count {
			fmt.Fprintf(w, "---\n"+subscriptionObject+"  startingCSV: %[1]s.v1.0.0\n", operatorName(i), namespaceOf(operatorName(i)))
		}
	})
	t.smallPackages(count)
}

func fleet(t *tree, operators int) { t.subscribed(operators, ownName) }

func crowdedFleet(t *tree, operators int) { t.subscribed(operators, sharedName) }

package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// writeFile streams a file, and returns its size. A child process starts with
// this one's peak memory on its account, so nothing large is held here.
func writeFile(path string, write func(io.Writer)) (int64, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return 0, err
	}
	f, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	write(w)
	if err := w.Flush(); err != nil {
		return 0, err
	}
	return f.Seek(0, io.SeekCurrent)
}

// chain writes a catalog of one channel in which each entry replaces the one
// before and has a skipRange over all before it.
func (b *bench) chain(entries int) (string, error) {
	dir := filepath.Join(b.dir, fmt.Sprint("chain-", entries))
	version := func(i int) string { return fmt.Sprintf("1.%d.%d", i/100, i%100) }
	_, err := writeFile(filepath.Join(dir, "catalog.yaml"), func(w io.Writer) {
		fmt.Fprint(w, "schema: olm.package\nname: widget\ndefaultChannel: stable\n---\nschema: olm.channel\npackage: widget\nname: stable\nentries:\n")
		for i := range entries {
			fmt.Fprintf(w, "- name: widget.v%s\n", version(i))
			if i > 0 {
				fmt.Fprintf(w, "  replaces: widget.v%s\n  skipRange: '>=1.0.0 <%s'\n", version(i-1), version(i))
			}
		}
		for i := range entries {
			fmt.Fprintf(w, chainBundle, version(i))
		}
	})
	return dir, err
}

const chainBundle = `---
schema: olm.bundle
name: widget.v%[1]s
package: widget
image: example.com/widget-bundle:v%[1]s
properties:
- type: olm.package
  value:
    packageName: widget
    version: %[1]s
`

// writeRepository writes bundles in the proportions of published ones: about
// 340 KB each, 85% of it CRDs, of which half repeat the release before.
func writeRepository(dir string, packages, releases int) (size int64, err error) {
	for p := range packages {
		for r := range releases {
			name, version := fmt.Sprint("operator-", p), fmt.Sprintf("1.%d.%d", r/5, r%5)
			files := map[string]func(io.Writer){
				"metadata/annotations.yaml": func(w io.Writer) { fmt.Fprintf(w, annotations, name) },
				"manifests/csv.yaml":        func(w io.Writer) { writeCSV(w, name, version) },
			}
			for _, kind := range []string{"Gear", "Lever", "Spring"} {
				files["manifests/"+kind+".yaml"] = func(w io.Writer) { writeCRD(w, name, kind, r/2) }
			}
			for file, write := range files {
				n, err := writeFile(filepath.Join(dir, name, version, file), write)
				if err != nil {
					return 0, err
				}
				size += n
			}
		}
	}
	return size, nil
}

const annotations = `annotations:
  operators.operatorframework.io.bundle.package.v1: %s
  operators.operatorframework.io.bundle.channels.v1: stable
  operators.operatorframework.io.bundle.channel.default.v1: stable
`

func writeCSV(w io.Writer, name, version string) {
	fmt.Fprintf(w, `apiVersion: operators.coreos.com/v1alpha1
kind: ClusterServiceVersion
metadata:
  name: %[1]s.v%[2]s
spec:
  version: %[2]s
  installModes:
  - type: AllNamespaces
    supported: true
  customresourcedefinitions:
    owned:
    - name: Gears.%[1]s.example.com
      kind: Gear
      version: v1
      specDescriptors:
`, name, version)
	for i := range 340 {
		fmt.Fprintf(w, "      - path: field%[1]d\n        displayName: Field %[1]d\n        description: What field %[1]d of the resource controls, and what happens if it is unset.\n", i)
	}
}

func writeCRD(w io.Writer, name, kind string, generation int) {
	fmt.Fprintf(w, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[2]ss.%[1]s.example.com
spec:
  group: %[1]s.example.com
  scope: Namespaced
  names:
    kind: %[2]s
    plural: %[2]ss
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
`, name, kind)
	for i := range 515 + generation {
		fmt.Fprintf(w, "          field%[1]d:\n            type: string\n            description: What field %[1]d of the resource controls, at such length\n              that the text goes on to a second line.\n", i)
	}
}

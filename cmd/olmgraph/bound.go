package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// boundHelp explains --catalog [SOURCE=]CATALOG in the help of a command.
const boundHelp = `--catalog SOURCE=CATALOG says that the CatalogSource, or ClusterCatalog, named
SOURCE serves that catalog. Without SOURCE=, a catalog stands for the others.`

// boundRef is one value of --catalog [SOURCE=]CATALOG.
type boundRef struct {
	// source is the name of a CatalogSource or ClusterCatalog, or empty.
	source string
	ref    string
}

// boundRefs are the values of the flag, in the order given and without repeats.
type boundRefs []boundRef

// parseBound splits each value at its first "=", if what comes before that could
// name a CatalogSource. So docker://, oci:// and git: references, and paths with
// a slash before the "=", stay whole, as does any path that exists.
func parseBound(values []string) (boundRefs, error) {
	var all boundRefs
	for _, value := range values {
		b := boundRef{ref: value}
		name, ref, found := strings.Cut(value, "=")
		if found && len(validation.IsDNS1123Subdomain(name)) == 0 {
			if _, err := os.Lstat(value); err != nil {
				b = boundRef{source: name, ref: ref}
			}
		}
		switch {
		case b.source != "" && b.ref == "":
			return nil, usagef("--catalog %s names no catalog after the =", printable.Shell(value))
		case slices.Contains(all, b):
			continue
		case b.ref == source.Stdin && all.readsStdin():
			return nil, usagef("only one --catalog can be standard input")
		}
		all = append(all, b)
	}
	return all, nil
}

func (all boundRefs) readsStdin() bool {
	return slices.ContainsFunc(all, func(b boundRef) bool { return b.ref == source.Stdin })
}

// sources returns the names that have a catalog, in the order given. The empty
// name stands for the catalogs that were given without one.
func (all boundRefs) sources() []string {
	var names []string
	for _, b := range all {
		if !slices.Contains(names, b.source) {
			names = append(names, b.source)
		}
	}
	return names
}

// of returns the references that were given for a source.
func (all boundRefs) of(name string) []string {
	var refs []string
	for _, b := range all {
		if b.source == name {
			refs = append(refs, b.ref)
		}
	}
	return refs
}

// read returns the catalog that stands for any source, which is nil if there is
// none, and the catalog of each source that was named. Several catalogs of one
// source are read as one.
func (all boundRefs) read(cmd *cobra.Command) (unbound *catalog.Catalog, bySource map[string]*catalog.Catalog, err error) {
	bySource = map[string]*catalog.Catalog{}
	for _, name := range all.sources() {
		c, err := readCatalogs(cmd, all.of(name))
		if err != nil {
			return nil, nil, err
		}
		if name == "" {
			unbound = c
		} else {
			bySource[name] = c
		}
	}
	return unbound, bySource, nil
}

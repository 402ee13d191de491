package redhat

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// CatalogsIn returns the catalog of each version in a folder, the newest first.
func CatalogsIn(dir disk.Path) []disk.Path {
	var catalogs []disk.Path
	for _, v := range slices.Backward(openshift.Catalogs(dir)) {
		catalogs = append(catalogs, dir.Join(v.String()))
	}
	return catalogs
}

// PublishedCatalogs is CatalogsIn for the repository of an operator's folder. There
// are none if the folder is in no such repository.
func PublishedCatalogs(operator disk.Path) []disk.Path {
	operators := operator.Parent()
	name, _ := filepath.Abs(operators.String()) // fails only with no working directory
	if base := filepath.Base(name); base != "operators" && !strings.HasSuffix(base, ":operators") {
		return nil
	}
	return CatalogsIn(operators.Parent().Join("catalogs"))
}

package main

import (
	"strings"
	"testing"

	"github.com/olmgraph/olmgraph/internal/oci"
)

func TestOnlyALargeCatalogIsWarnedOf(t *testing.T) {
	half := make([]byte, largeCatalog/2)
	var small, large strings.Builder
	warnOfSlowStart(&small, oci.Catalog{Files: map[string][]byte{"a": half}})
	warnOfSlowStart(&large, oci.Catalog{Files: map[string][]byte{"a": half, "b": half}})
	if small.Len() > 0 || !strings.Contains(large.String(), "no opm cache, and its catalog is 20 MB") {
		t.Errorf("got %q and %q", &small, &large)
	}
}

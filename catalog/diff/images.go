package diff

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
)

// Images returns the images that only after needs as Added, and those that nothing
// in it needs any more as Removed. Each list is sorted. References are compared as
// written, since a mirror holds each repository apart.
func Images(before, after *catalog.Catalog) Names {
	was, now := before.Images(), after.Images()
	return Names{Added: without(now, was), Removed: without(was, now)}
}

func without(images, sorted []string) []string {
	return slices.DeleteFunc(slices.Clone(images), func(image string) bool {
		_, found := slices.BinarySearch(sorted, image)
		return found
	})
}

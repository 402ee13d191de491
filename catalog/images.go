package catalog

import "slices"

// Images returns the bundle's own image and its related images, sorted and each
// once. They are what a mirror must hold for the bundle to run.
func (b *Bundle) Images() []string {
	images := []string{b.Image}
	for _, r := range b.RelatedImages {
		images = append(images, r.Image)
	}
	slices.Sort(images)
	return slices.DeleteFunc(slices.Compact(images), func(image string) bool { return image == "" })
}

// Images returns the Images of all bundles, sorted and each once.
func (c *Catalog) Images() []string {
	var images []string
	for _, p := range c.Packages {
		for _, b := range p.Bundles {
			images = append(images, b.Images()...)
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

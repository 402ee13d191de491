package install

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci/imageref"
)

// use is a place where a bundle names an image.
type use struct {
	image string
	// by names the container, variable or item of relatedImages.
	by string
	place
	// run is true of a container's own image.
	run bool
}

// podImages returns the images of the containers and of their RELATED_IMAGE_ variables.
func (s *Set) podImages() []use {
	var all []use
	for _, d := range s.deployments() {
		for _, c := range containersOf(&d.deployment.Template.Spec) {
			all = append(all, use{c.Image, "container " + c.Name, place{in: d, field: podField + c.field + ".image"}, true})
			for i, env := range c.Env {
				// The value of the others is only known on a cluster.
				if strings.HasPrefix(env.Name, "RELATED_IMAGE_") && env.ValueFrom == nil && !strings.Contains(env.Value, "$(") {
					all = append(all, use{env.Value, env.Name, place{in: d, field: podField + item(c.field+".env", i) + ".value"}, false})
				}
			}
		}
	}
	return all
}

// listedImages returns the related images of the olm.bundle, which are all that a mirror copies.
func (s *Set) listedImages() []use {
	var all []use
	for _, related := range s.bundle.RelatedImages {
		all = append(all, use{image: related.Image, by: "an item of relatedImages", place: place{pos: related.Pos}})
	}
	return all
}

// imageFaults finds what keeps the bundle from being mirrored.
func (s *Set) imageFaults() []Fault {
	listed, inPods := s.listedImages(), s.podImages()
	var faults []Fault
	seen := map[string]bool{}
	check := func(u use) {
		switch {
		case u.image == "" && u.by != "":
			faults = append(faults, emptyImage(u))
		case u.image != "" && !seen[u.image] && imageref.Repository(u.image) == u.image && imageref.Check(u.image) == nil:
			seen[u.image] = true
			faults = append(faults, Fault{
				Rule: RuleUntaggedImage, Severity: finding.Warning, place: u.place,
				What:   fmt.Sprintf("names %s with neither tag nor digest", u.image),
				Detail: "Clusters pull whatever is latest, and oc-mirror leaves such a bundle out.",
				Fix:    "write it as NAME@sha256:DIGEST, or give it a tag",
			})
		}
	}
	for _, uses := range [][]use{inPods, listed, {{image: s.bundle.Image, place: place{pos: s.bundle.ImagePos}}}} {
		for _, u := range uses {
			check(u)
		}
	}
	return append(faults, unlisted(inPods, listed)...)
}

func emptyImage(u use) Fault {
	f := Fault{
		Rule: RuleEmptyImage, Severity: finding.Warning, place: u.place, What: "has no image in " + u.by,
		Detail: "There is nothing to mirror or to pull. A variable of the build may have been unset.", Fix: "name the image, or delete that item",
	}
	if u.run {
		f.Severity, f.Detail, f.Fix = finding.Error, "The API server refuses the Deployment, so the CSV fails with InstallComponentFailed.", "name the image"
	}
	return f
}

func unlisted(inPods, listed []use) []Fault {
	if len(inPods) == 0 {
		return nil
	}
	mirrored := map[string]bool{"": true}
	for _, u := range listed {
		mirrored[mirrorKey(u.image)] = true
	}
	inPods = slices.DeleteFunc(inPods, func(u use) bool { return mirrored[mirrorKey(u.image)] })
	if len(inPods) == 0 {
		return nil
	}
	var places, images []string
	for _, u := range inPods {
		places, images = append(places, u.by), append(images, u.image)
	}
	return []Fault{{
		Rule: RuleUnrelatedImage, Severity: finding.Warning, place: inPods[0].place,
		What:   fmt.Sprintf("leaves the image of %s out of relatedImages", printable.List(distinct(places))),
		Detail: fmt.Sprintf("Mirroring tools copy only what is listed there, so a disconnected cluster cannot pull %s.", printable.List(distinct(images))),
		Fix:    "add each such image to spec.relatedImages of the CSV",
	}}
}

// mirrorKey is equal for references that a mirror serves alike. Beside a digest, a tag is not used.
func mirrorKey(image string) string {
	if respelt, ok := imageref.Respell(image); ok {
		image = respelt
	}
	if strings.Contains(image, "@") {
		return imageref.Repository(image) + "@" + imageref.Identity(image)
	}
	return image
}

func distinct(values []string) []string {
	slices.Sort(values)
	return slices.Compact(values)
}

package renderer

import (
	_ "crypto/sha256" // a digest parses only if its algorithm is linked in
	_ "crypto/sha512"

	"go.podman.io/image/v5/docker/reference"
)

// RefusesImage returns the reason why OLM v1's puller will not try a bundle's image.
// It is stricter than opm and the kubelet, which complete a short name.
func RefusesImage(image string) (reason string, refused bool) {
	if image == "" {
		return "it has no image", true
	}
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return "its image is not a valid reference", true
	}
	_, tagged := named.(reference.Tagged)
	_, pinned := named.(reference.Digested)
	switch {
	case named.String() != image:
		return "its image is a short name, not a full one such as " + named.String(), true
	case tagged && pinned:
		return "its image has both a tag and a digest", true
	case !tagged && !pinned:
		return "its image has neither a tag nor a digest", true
	}
	return "", false
}

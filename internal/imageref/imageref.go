// Package imageref judges image references as opm does.
package imageref

import (
	_ "crypto/sha256" // a digest parses only if its algorithm is linked in
	_ "crypto/sha512"
	"strings"

	"go.podman.io/image/v5/docker/reference"
)

// Check says why image is not a reference. Short names are allowed.
func Check(image string) error {
	_, err := reference.ParseNormalizedNamed(image)
	return err
}

// Respell returns the reference that is meant by one with a transport such as
// oci:// before it, or space around it. It is false for any other.
func Respell(image string) (string, bool) {
	bare := strings.TrimSpace(image)
	for _, transport := range []string{"oci://", "docker://"} {
		bare = strings.TrimPrefix(bare, transport)
	}
	return bare, bare != image && Check(bare) == nil
}

// IsDigest reports whether text is a bare digest such as sha256:….
func IsDigest(text string) bool {
	return (strings.HasPrefix(text, "sha256:") || strings.HasPrefix(text, "sha512:")) && !strings.Contains(text, "/")
}

// Repository returns a reference without its tag and digest, otherwise as written.
func Repository(image string) string {
	image, _, _ = strings.Cut(image, "@")
	if i := strings.LastIndexByte(image, ':'); i > strings.LastIndexByte(image, '/') {
		return image[:i]
	}
	return image
}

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

// Checker is Check for many references. They mostly share a few repositories,
// so it parses each of those once. The zero value is ready.
type Checker struct{ valid map[string]bool }

// Check says why image is not a reference.
func (c *Checker) Check(image string) error {
	repository := Repository(image)
	plain := plainSuffix(image[len(repository):])
	if plain && c.valid[repository] {
		return nil
	}
	err := Check(image)
	if plain && err == nil {
		if c.valid == nil {
			c.valid = map[string]bool{}
		}
		c.valid[repository] = true
	}
	return err
}

// plainSuffix reports whether text is a tag, a SHA-256 digest or both, in a
// form that is valid after any repository.
func plainSuffix(text string) bool {
	tag, digest, pinned := strings.Cut(text, "@sha256:")
	if pinned && (len(digest) != 64 || strings.Trim(digest, "0123456789abcdef") != "") {
		return false
	}
	if tag == "" {
		return pinned
	}
	const word = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	return len(tag) > 1 && len(tag) <= 128 && tag[0] == ':' && strings.Contains(word, tag[1:2]) && strings.Trim(tag[1:], word+".-") == ""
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

// Identity returns the digest of an image that has one, and else its name. Images
// with one identity are the same, whatever their repositories.
func Identity(image string) string { return image[strings.LastIndexByte(image, '@')+1:] }

// Move returns a reference with its tag and digest in another repository.
func Move(image, repository string) string { return repository + image[len(Repository(image)):] }

// Within reports whether a reference is in a registry, a namespace or a repository.
// A short name is on docker.io.
func Within(image, scope string) bool {
	named, err := reference.ParseNormalizedNamed(image)
	return err == nil && strings.HasPrefix(named.Name()+"/", scope+"/")
}

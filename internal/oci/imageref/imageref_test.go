package imageref

import (
	"strings"
	"testing"
)

func TestCheckerAgreesWithCheck(t *testing.T) {
	hex := strings.Repeat("a1", 32)
	repositories := []string{"", "widget", "Widget", "example.com/a/b", "Example.com/a", "example.com/A", "localhost:5000/a", "oci://a/b", hex, "a/" + strings.Repeat("b", 250)}
	tags := []string{":v1.0.0", "", ":", ":V_1-a", ":-a", ":.a", ":1+2", ":a b", ":é", ":a:b", ":" + strings.Repeat("a", 127), ":" + strings.Repeat("a", 129)}
	digests := []string{"", "@sha256:" + hex, "@", "@sha256:", "@sha256:" + hex[1:], "@sha256:" + strings.ToUpper(hex), "@sha512:" + hex + hex, "@md5:" + hex, "@x@sha256:" + hex}
	var c Checker
	for range 2 {
		for _, repository := range repositories {
			for _, tag := range tags {
				for _, digest := range digests {
					image := repository + tag + digest
					if got, want := c.Check(image), Check(image); (got == nil) != (want == nil) {
						t.Errorf("%q: got %v, want %v", image, got, want)
					}
				}
			}
		}
	}
}

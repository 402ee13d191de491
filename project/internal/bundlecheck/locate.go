package bundlecheck

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/operator-framework/api/pkg/validation/errors"

	"github.com/olmgraph/olmgraph/bundle"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// subjects gives the field for each of the messages that name none, by a word
// of the message in lower case.
var subjects = []struct{ word, path string }{
	{"metadata.name", "metadata.name"},
	{"spec.replaces", "spec.replaces"},
	{"example", "metadata.annotations.alm-examples"},
	{"annotation", "metadata.annotations"},
	{"install mode", "spec.installModes"},
	{"installmode", "spec.installModes"},
	{"minkubeversion", "spec.minKubeVersion"},
	{"service account", "spec.install"},
	{"crd ", "spec.customresourcedefinitions.owned"},
}

var (
	relatedImage = regexp.MustCompile(`^relatedImages\[\d+\]`)
	pathStep     = regexp.MustCompile(`[^.\[\]]+`)
)

// locate returns the field that a validator's error is about, or the nearest
// that encloses it. It is zero for a file that is not on disk.
func locate(o bundle.Object, e errors.Error) finding.Position {
	path := e.Field
	if item := relatedImage.FindString(e.Detail); item != "" {
		path = "spec." + item + ".image"
	}
	for _, s := range subjects {
		if path == "" && strings.Contains(strings.ToLower(e.Detail), s.word) {
			path = s.path
		}
	}
	data, err := disk.Read(o.File)
	if err != nil {
		return finding.Position{}
	}
	for root := range yamldoc.New(o.File, data).Roots() {
		if root.Get("kind").Text() == o.Kind && root.Get("metadata", "name").Text() == o.Name {
			return follow(root, cmp.Or(path, "metadata.name")).Pos()
		}
	}
	return finding.Position{}
}

// follow returns the short text at a path, else the last key on the way to it.
func follow(n yamldoc.Node, path string) yamldoc.Node {
	at := n
	for _, step := range pathStep.FindAllString(path, -1) {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(n.Items()) {
			n = n.Items()[i]
			at = n
		} else if f := n.FieldFold(step); f.Key.Exists() {
			n, at = f.Value, f.Key
		} else {
			return at
		}
	}
	if n.Kind() == yamldoc.String && !strings.ContainsAny(n.Text(), "\n{") {
		return n
	}
	return at
}

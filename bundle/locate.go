package bundle

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

var pathStep = regexp.MustCompile(`[^.\[\]]+`)

// Pos returns where the object's file has the field at a path such as
// spec.versions[0].name or, if it has none, the nearest that encloses it. It
// parses the file again, so it is for findings only.
func (o Object) Pos(path string) finding.Position {
	for root := range yamldoc.New(o.File, []byte(o.text)).Roots() {
		if root.Get("kind").Text() == o.Kind && root.Get("metadata", "name").Text() == o.Name {
			return follow(root, path).Pos()
		}
	}
	return finding.Position{File: o.File}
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

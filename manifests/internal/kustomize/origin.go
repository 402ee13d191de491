package kustomize

import (
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Object is a rendered object. Its nodes are in no file of the user's; Locate
// gives their places there.
type Object struct {
	*objects.Object
	// Source is the object as it is written in File. Both are nil if it was
	// generated.
	Source *objects.Object
	File   *objects.File

	// fallback is its place if it has no Source.
	fallback finding.Position
	// steps are those that were applied to it, in order.
	steps []*step
	// names and namespaces are all that it had on the way.
	names, namespaces []string
}

// PatchUse is a patch that is applied to an object.
type PatchUse struct {
	At finding.Position
	// Required is true if the kustomization does not render without the object.
	Required bool
}

// Patches returns those that are applied to o.
func (o *Object) Patches() []PatchUse {
	var found []PatchUse
	for _, s := range o.steps {
		if s.patch != nil && o.selectedBy(s.patch.target) {
			found = append(found, PatchUse{s.at, s.needsTarget})
		}
	}
	return found
}

func (o *Object) selectedBy(s *types.Selector) bool {
	if s == nil {
		return false
	}
	pattern, err := types.NewSelectorRegex(s)
	matches := func(selector, key string) bool {
		parsed, err := labels.Parse(selector)
		return err == nil && parsed.Matches(labels.Set(o.Strings("metadata", key)))
	}
	group, version := resid.ParseGroupVersion(o.APIVersion)
	return err == nil && pattern.MatchGvk(resid.Gvk{Group: group, Version: version, Kind: o.Kind}) &&
		slices.ContainsFunc(o.names, pattern.MatchName) && slices.ContainsFunc(o.namespaces, pattern.MatchNamespace) &&
		matches(s.LabelSelector, "labels") && matches(s.AnnotationSelector, "annotations")
}

// Locate turns a position in the rendered object into one in the user's files:
// that of the last patch or other entry that set the value, or else that in the
// resource. The object's name stands for the object, and so is in the resource.
func (o *Object) Locate(at finding.Position) finding.Position {
	f, found := fieldAt(o.Node, at)
	if found && !f.is("metadata", "name") {
		for _, s := range slices.Backward(o.steps) {
			if s.sets == nil {
				continue
			}
			if at, ok := s.sets(o, f); ok {
				return at
			}
		}
	}
	if o.Source == nil {
		return o.fallback
	}
	if n := f.follow(o.Source.Node, 0); found && n.Exists() {
		return n.Pos()
	}
	return o.Source.Pos()
}

// field is a place in a rendered object.
type field struct {
	path  []element
	value yamldoc.Node
	// isKey is true if the field's key is meant, and not its value.
	isKey bool
}

// element is a key of a mapping, or the index of an item of a list.
type element struct {
	key string
	// name is that of the item, if it has one.
	name string
}

// fieldAt returns the outermost field below n that is written at the position.
func fieldAt(n yamldoc.Node, at finding.Position) (field, bool) {
	isAt := func(n yamldoc.Node) bool { return n.Exists() && n.Pos().Line == at.Line && n.Pos().Column == at.Column }
	children := n.Fields()
	for i, item := range n.Items() {
		children = append(children, yamldoc.Field{Name: strconv.Itoa(i), Value: item})
	}
	for _, child := range children {
		e := element{key: child.Name, name: child.Value.Get("name").Text()}
		// A mapping begins where its first key does, which is the likelier meaning.
		if isAt(child.Key) || isAt(child.Value) && len(child.Value.Fields()) == 0 {
			return field{path: []element{e}, value: child.Value, isKey: isAt(child.Key)}, true
		}
		if f, ok := fieldAt(child.Value, at); ok {
			f.path = slices.Insert(f.path, 0, e)
			return f, true
		}
	}
	return field{}, false
}

func (f field) is(path ...string) bool { return len(path) == len(f.path) && f.overlaps(path) }

// overlaps reports whether path leads to the field, to a part of it or to
// something that holds it. An item may be given as its index, as [name=NAME], or
// as "-" or "*" for any.
func (f field) overlaps(path []string) bool {
	for i, e := range f.path[:min(len(f.path), len(path))] {
		if !slices.Contains([]string{e.key, "[name=" + e.name + "]", "-", "*"}, path[i]) {
			return false
		}
	}
	return true
}

// follow returns the field's node in n, which stands for the first depth
// elements of its path. Items that have names are matched by those.
func (f field) follow(n yamldoc.Node, depth int) yamldoc.Node {
	var key yamldoc.Node
	for _, e := range f.path[depth:] {
		items := n.Items()
		key, n = n.Field(e.key).Key, n.Get(e.key)
		for i, item := range items {
			if item.Get("name").Text() == e.name && (e.name != "" || e.key == strconv.Itoa(i)) {
				n = item
			}
		}
	}
	if f.isKey {
		return key
	}
	return n
}

// writtenIn is follow for a patch, which counts only if its value is the one that
// the field has in the end.
func (f field) writtenIn(body yamldoc.Node, depth int) (finding.Position, bool) {
	n := f.follow(body, depth)
	same := n.Kind() == f.value.Kind() && n.Resolved() == f.value.Resolved()
	return n.Pos(), n.Exists() && (f.isKey || same || n.Text() != "" && n.Text() == f.value.Text())
}

func setsImage(image types.Image, at yamldoc.Node) func(*Object, field) (finding.Position, bool) {
	name := image.Name
	if image.NewName != "" {
		name = image.NewName
	}
	return func(_ *Object, f field) (finding.Position, bool) {
		version, named := strings.CutPrefix(f.value.Text(), name)
		named = named && (version == "" || version[0] == ':' || version[0] == '@')
		return at.Pos(), f.path[len(f.path)-1].key == "image" && named && strings.Contains(version, image.NewTag) && strings.Contains(version, image.Digest)
	}
}

func setsReplaced(r types.Replacement, at yamldoc.Node) func(*Object, field) (finding.Position, bool) {
	return func(o *Object, f field) (finding.Position, bool) {
		for _, target := range r.Targets {
			if target == nil || !o.selectedBy(target.Select) || slices.ContainsFunc(target.Reject, o.selectedBy) {
				continue
			}
			if slices.ContainsFunc(target.FieldPaths, func(path string) bool { return f.overlaps(utils.SmarterPathSplitter(path, ".")) }) {
				return at.Pos(), true
			}
		}
		return finding.Position{}, false
	}
}

// Package objects reads Kubernetes objects from files, folders, Lists and
// standard input, keeping where each was written.
package objects

import (
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// OLMGroup is the API group of Subscriptions, CSVs and their kin.
const OLMGroup = "operators.coreos.com"

// Object is one Kubernetes object. Node.Decode fills a typed value from it.
type Object struct {
	APIVersion, Kind string
	Namespace, Name  string
	Node             yamldoc.Node
	// List is the List among whose items the object stands, or nil if it is a
	// document of its own.
	List *Object
}

// Group returns the API group, which is empty for the core group.
func (o *Object) Group() string {
	if group, _, ok := strings.Cut(o.APIVersion, "/"); ok {
		return group
	}
	return ""
}

// Is reports whether o is of the group and kind, in any version. The kind
// alone is not enough: Knative has a Subscription too.
func (o *Object) Is(group, kind string) bool { return o.Kind == kind && o.Group() == group }

// Pos returns the position of the field at path or, failing that, of the
// object's name or the object itself.
func (o *Object) Pos(path ...string) finding.Position {
	if n := o.Node.Get(path...); len(path) > 0 && n.Exists() {
		return n.Pos()
	}
	if n := o.Node.Get("metadata", "name"); n.Exists() {
		return n.Pos()
	}
	return o.Node.Pos()
}

// Strings returns the mapping at path, such as the labels, as text.
func (o *Object) Strings(path ...string) map[string]string {
	m := map[string]string{}
	for _, f := range o.Node.Get(path...).Fields() {
		m[f.Name] = f.Value.Text()
	}
	return m
}

// Parse returns the objects of a stream in order, Lists unpacked, and a finding
// for each document that does not parse. Documents that name no kind are passed
// over.
func Parse(f *yamldoc.File) ([]*Object, []finding.Finding) {
	var found []*Object
	var findings []finding.Finding
	for root, err := range f.Roots() {
		if err != nil {
			findings = append(findings, err.Finding())
			continue
		}
		found = appendObjects(found, root, nil)
	}
	return found, findings
}

func appendObjects(found []*Object, n yamldoc.Node, list *Object) []*Object {
	o := &Object{
		APIVersion: n.Get("apiVersion").Text(), Kind: n.Get("kind").Text(),
		Namespace: n.Get("metadata", "namespace").Text(), Name: n.Get("metadata", "name").Text(),
		Node: n, List: list,
	}
	// The API server leaves the type out of the items of a typed list.
	if list != nil && n.Kind() == yamldoc.Map && o.Kind == "" && o.APIVersion == "" {
		o.APIVersion, o.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
	}
	switch items := n.Get("items"); {
	case o.Kind == "":
	case strings.HasSuffix(o.Kind, "List") && items.Exists():
		for _, item := range items.Items() {
			found = appendObjects(found, item, o)
		}
	default:
		found = append(found, o)
	}
	return found
}

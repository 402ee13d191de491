package status

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/internal/kube/dump"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Objects is a Source of objects that the caller already has, as a controller
// has in its cache. They are not changed, and none is kept.
type Objects struct {
	// Items are objects or lists, typed or unstructured. A list must have all of
	// its kind in Namespace, so that what it lacks counts as absent. Otherwise,
	// as in a Dump, a kind is unread where there is no object of it.
	Items []runtime.Object
	// Scheme gives the kind of an item whose TypeMeta is empty, as clients leave
	// it. The types of OLM v0, and of the core and apps groups, need none.
	Scheme runtime.ObjectTyper
	// Namespace, if set, leaves out the operators of other namespaces.
	Namespace string
	Probes    []Probe
}

// Read copies the objects. The error is for a malformed probe, or an item whose
// kind is not known.
func (o Objects) Read(ctx context.Context) (*Snapshot, error) {
	s, err := newClusterState(o.Namespace, o.Probes)
	if err != nil {
		return nil, err
	}
	r := objectsRead{Objects: o, state: s}
	for i, item := range o.Items {
		if err := errors.Join(ctx.Err(), r.addItem(item)); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
	}
	for _, object := range dump.Latest(r.found) {
		s.take(object)
	}
	return s.snapshot(), nil
}

// objectsRead gathers the objects of the items, and notes in state what lists cover.
type objectsRead struct {
	Objects
	state *clusterState
	found []*objects.Object
}

func (r *objectsRead) addItem(item runtime.Object) error {
	if item == nil {
		return errors.New("it is nil")
	}
	kind, err := r.kindOf(item)
	if !meta.IsListType(item) {
		if err != nil {
			return err
		}
		return r.addValue(item, kind)
	}
	// A list of no known kind, or a plain List, may hold anything.
	if kind.Kind = strings.TrimSuffix(kind.Kind, "List"); kind.Kind == "" {
		return meta.EachListItem(item, r.addItem)
	}
	r.state.saw(kind.GroupKind(), r.Namespace)
	if kind.Group == kindExtension.Group {
		r.state.saw(kind.GroupKind(), "")
	}
	return meta.EachListItem(item, func(member runtime.Object) error { return r.addValue(member, kind) })
}

var builtinTypes = sync.OnceValues(func() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	return scheme, errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme))
})

func (o Objects) kindOf(item runtime.Object) (schema.GroupVersionKind, error) {
	if kind := item.GetObjectKind().GroupVersionKind(); kind.Kind != "" {
		return kind, nil
	}
	builtin, err := builtinTypes()
	if err != nil {
		return schema.GroupVersionKind{}, err
	}
	for _, typer := range []runtime.ObjectTyper{o.Scheme, builtin} {
		if typer == nil {
			continue
		}
		if kinds, _, err := typer.ObjectKinds(item); err == nil && len(kinds) > 0 {
			return kinds[0], nil
		}
	}
	return schema.GroupVersionKind{}, fmt.Errorf("the kind of a %T is not known; set its TypeMeta, or give a Scheme that has it", item)
}

// addValue goes through JSON, so that objects from every Source are read alike.
func (r *objectsRead) addValue(value runtime.Object, kind schema.GroupVersionKind) error {
	data, err := json.Marshal(value)
	if err != nil {
		// The cause may quote an operand.
		return fmt.Errorf("a %s cannot be encoded as JSON", kind.Kind)
	}
	for root, err := range yamldoc.New(kind.Kind, data).Roots() {
		if err != nil {
			return err.Discreet()
		}
		r.found = append(r.found, objectOf(root, kind))
	}
	return nil
}

// objectOf is for an object that may not say what it is.
func objectOf(n yamldoc.Node, kind schema.GroupVersionKind) *objects.Object {
	return &objects.Object{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Node: n,
		Namespace: n.Get("metadata", "namespace").Text(), Name: n.Get("metadata", "name").Text(),
	}
}

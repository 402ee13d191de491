package dump

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// identity is what two clusters can have in common of an object.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identify(o *objects.Object) (id identity, uid string) {
	return identity{schema.GroupKind{Group: o.Group(), Kind: o.Kind}, o.Namespace, o.Name}, o.Node.Get("metadata", "uid").Text()
}

func isOperator(o *objects.Object) bool {
	return o.Is(objects.OLMGroup, v1alpha1.SubscriptionKind) || o.Is(objects.OLMGroup, v1alpha1.ClusterServiceVersionKind) ||
		o.Is(extension.Group, extension.Kind) || o.Is(extension.Group, extension.CatalogKind)
}

// add takes an object with the UIDs that it shows. Its references count too: they
// tie a file of Deployments to that of their CSVs, and tell apart two clusters
// that have only the names of their CatalogSources in common.
func (c *Cluster) add(o *objects.Object) {
	c.Objects, c.hasOperators = append(c.Objects, o), c.hasOperators || isOperator(o)
	if id, uid := identify(o); uid != "" {
		c.uids[id] = uid
	}
	references := slices.Clone(o.Node.Get("metadata", "ownerReferences").Items())
	if o.Is(objects.OLMGroup, v1alpha1.SubscriptionKind) {
		for _, health := range o.Node.Get("status", "catalogHealth").Items() {
			references = append(references, health.Get("catalogSourceRef"))
		}
	}
	for _, ref := range references {
		c.addReference(ref, o.Namespace)
	}
}

func (c *Cluster) addReference(ref yamldoc.Node, namespace string) {
	kind := schema.FromAPIVersionAndKind(ref.Get("apiVersion").Text(), ref.Get("kind").Text()).GroupKind()
	id := identity{kind, cmp.Or(ref.Get("namespace").Text(), namespace), ref.Get("name").Text()}
	if uid := ref.Get("uid").Text(); uid != "" && c.uids[id] == "" {
		c.uids[id] = uid
	}
}

// compare counts the objects that both have, by whether their UIDs agree.
func (c *Cluster) compare(other *Cluster) (same, different int) {
	for id, uid := range c.uids {
		switch other.uids[id] {
		case "":
		case uid:
			same++
		default:
			different++
		}
	}
	return same, different
}

// contestedIn returns the parts that give some object another UID than a second part does.
func contestedIn(parts []*Cluster) map[*Cluster]bool {
	first, twice := map[identity]string{}, map[identity]bool{}
	for _, part := range parts {
		for id, uid := range part.uids {
			if first[id] == "" {
				first[id] = uid
			} else if first[id] != uid {
				twice[id] = true
			}
		}
	}
	contested := map[*Cluster]bool{}
	for _, part := range parts {
		for id := range part.uids {
			contested[part] = contested[part] || twice[id]
		}
	}
	return contested
}

// recreated returns the first operator's object or Deployment that the cluster
// has with two UIDs, or nil. Other kinds come and go while a dump is taken.
func (c *Cluster) recreated() *objects.Object {
	met := map[identity]string{}
	for _, o := range c.Objects {
		id, uid := identify(o)
		if uid == "" || !isOperator(o) && !o.Is("apps", "Deployment") {
			continue
		}
		if met[id] != "" && met[id] != uid {
			return o
		}
		met[id] = uid
	}
	return nil
}

// Latest keeps one copy of each object, as a must-gather has several: that with
// the highest resourceVersion or, of equals, the last. It reuses the slice.
func Latest(all []*objects.Object) []*objects.Object {
	best := map[identity]*objects.Object{}
	for _, o := range all {
		if id, _ := identify(o); best[id] == nil || revision(o) >= revision(best[id]) {
			best[id] = o
		}
	}
	return slices.DeleteFunc(all, func(o *objects.Object) bool {
		id, _ := identify(o)
		return best[id] != o
	})
}

// revision is 0 for a resourceVersion that is no number.
func revision(o *objects.Object) uint64 {
	n, _ := strconv.ParseUint(o.Node.Get("metadata", "resourceVersion").Text(), 10, 64)
	return n
}

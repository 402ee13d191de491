package status

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// coverage says in which namespaces one kind was read. Only there does the lack
// of an object mean anything. The empty name stands for all namespaces, and for
// a kind that has none.
type coverage struct {
	seen map[string]bool
	// failed says why a reading cannot be used, whatever was seen.
	failed map[string]string
}

const noneInDump = "the dump holds none"

func (c *coverage) see(namespace string) {
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[namespace] = true
}

func (c *coverage) fail(namespace, why string) {
	if c.failed == nil {
		c.failed = map[string]string{}
	}
	c.failed[namespace] = why
}

// failure is empty unless reading the namespace was tried, and failed.
func (c *coverage) failure(namespace string) string {
	return cmp.Or(c.failed[namespace], c.failed[""])
}

// whyUnread is empty if the kind was read in the namespace.
func (c *coverage) whyUnread(namespace string) string {
	switch why := c.failure(namespace); {
	case why != "", c.seen[namespace], c.seen[""]:
		return why
	case len(c.seen) == 0:
		return noneInDump
	}
	return noneInDump + " in namespace " + namespace
}

// covered returns the coverage of a kind, for reading only.
func (s *clusterState) covered(kind schema.GroupKind) *coverage {
	if c := s.coverage[kind]; c != nil {
		return c
	}
	return &coverage{}
}

// cover returns the coverage of a kind, for adding to it.
func (s *clusterState) cover(kind schema.GroupKind) *coverage {
	s.coverage[kind] = s.covered(kind)
	return s.coverage[kind]
}

// saw notes that a kind was read in a namespace, for the walk and the probes alike.
func (s *clusterState) saw(kind schema.GroupKind, namespace string) {
	s.cover(kind).see(namespace)
	for _, p := range s.probes {
		if p.matches(kind) {
			p.coverage.see(namespace)
		}
	}
}

func (s *clusterState) whyUnread(kind schema.GroupKind, namespace string) string {
	return s.covered(kind).whyUnread(namespace)
}

// whyUnreadSomewhere is empty if the kind was read in each namespace that is known.
func (s *clusterState) whyUnreadSomewhere(c *coverage) string {
	for _, name := range slices.Sorted(maps.Keys(s.namespaces)) {
		if why := c.whyUnread(name); why != "" && name != "" {
			return why
		}
	}
	return ""
}

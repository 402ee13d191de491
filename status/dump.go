package status

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/olmgraph/olmgraph/internal/kube/dump"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Dump is a Source of saved objects, such as the output of kubectl get or a
// must-gather. In a namespace where it has no object of a kind, that kind counts
// as unread, not absent. It may hold several clusters, which UIDs tell apart.
type Dump struct {
	// Paths are files, folders, tar archives, or "-" for Stdin. A file or an
	// archive may be compressed with gzip.
	Paths []string
	Stdin io.Reader
	// Namespace, if set, leaves out the operators of other namespaces.
	Namespace string
	Probes    []Probe
}

// Read loads the dump. The error is for a malformed probe, or a path that cannot
// be read at all; faults inside files are in the Snapshot's Problems.
func (d Dump) Read(ctx context.Context) (*Snapshot, error) {
	if _, err := newClusterState(d.Namespace, d.Probes); err != nil {
		return nil, err
	}
	read, err := dump.Read(ctx, d.Paths, d.Stdin)
	if err != nil {
		return nil, err
	}
	// A condition needs a time, even if the dump has none.
	s, clusters := &Snapshot{Time: time.Unix(0, 0), Problems: read.Problems}, read.Clusters
	newest := make([]time.Time, len(clusters))
	for i, c := range clusters {
		state, err := newClusterState(d.Namespace, d.Probes)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(clusters) > 1 {
			state.name = c.Name
		}
		newest[i] = state.takeDump(c)
		s.Time = later(s.Time, newest[i])
		s.clusters, s.Problems = append(s.clusters, state), append(s.Problems, state.problems...)
	}
	for i, state := range s.clusters {
		state.lag = s.Time.Sub(newest[i])
	}
	return s, nil
}

// takeDump fills the state, and returns the newest time that OLM or Kubernetes
// recorded. An operand's times are as private as the rest of it.
func (s *clusterState) takeDump(c *dump.Cluster) time.Time {
	newest := time.Unix(0, 0)
	for _, o := range c.Objects {
		if walked := s.take(o); s.reports(o.Namespace) && (walked || o.Is(objects.OLMGroup, "OperatorGroup")) {
			newest = later(newest, timeAt(o.Node.Get("metadata", "creationTimestamp")))
			newest = later(newest, newestBelow(o.Node.Get("status")))
		}
	}
	for _, file := range c.Empty {
		s.takeEmptyLists(file)
	}
	return newest
}

// take is for an object that was not asked for, and shows by being there that
// its kind was read in its namespace. It reports whether the walk reads it.
func (s *clusterState) take(o *objects.Object) bool {
	s.saw(kindOf(o), o.Namespace)
	for _, p := range s.probes {
		if p.matches(kindOf(o)) {
			p.read(o)
		} else if p.likely == "" && p.resembles(o) {
			p.likely = kindOf(o).String()
		}
	}
	// Subscriptions elsewhere show which source a catalog stands for.
	if !s.reports(o.Namespace) && kindOf(o) != kindSource && kindOf(o) != kindSubscription {
		s.namespaces[o.Namespace] = s.namespace(o.Namespace)
		return false
	}
	return s.add(o)
}

// reports says whether the objects of a namespace are of interest. Those that
// have none are.
func (s *clusterState) reports(namespace string) bool {
	return s.only == "" || namespace == "" || namespace == s.only
}

var gatheredNamespace = regexp.MustCompile(`(?:^|/)namespaces/([^/]+)/[^/]+/[^/]+$`)

// takeEmptyLists notes the kinds that a must-gather looked for and found none
// of. It writes each as a typed list, at namespaces/NAME/GROUP/PLURAL.yaml.
func (s *clusterState) takeEmptyLists(file *objects.File) {
	m := gatheredNamespace.FindStringSubmatch(filepath.ToSlash(file.Path))
	if m == nil || file.Stream == nil || len(file.Findings) > 0 {
		return
	}
	for root := range file.Stream.Roots() {
		if kind, isList := strings.CutSuffix(root.Get("kind").Text(), "List"); isList {
			s.saw(schema.FromAPIVersionAndKind(root.Get("apiVersion").Text(), kind).GroupKind(), m[1])
		}
	}
}

// resembles reports whether the probe may be meant for o's kind, but lacks the
// right group, or has a plural as kubectl takes.
func (p *probe) resembles(o *objects.Object) bool {
	plural, _ := meta.UnsafeGuessKindToResource(kindOf(o).WithVersion(""))
	return strings.EqualFold(p.Kind, o.Kind) || strings.EqualFold(p.Kind, plural.Resource)
}

var timeKeys = []string{"lastTransitionTime", "lastUpdateTime", "lastUpdated"}

// newestBelow returns the newest of the times of change below n.
func newestBelow(n yamldoc.Node) (newest time.Time) {
	for _, item := range n.Items() {
		newest = later(newest, newestBelow(item))
	}
	for _, f := range n.Fields() {
		if slices.Contains(timeKeys, f.Name) {
			newest = later(newest, timeAt(f.Value))
		} else {
			newest = later(newest, newestBelow(f.Value))
		}
	}
	return newest
}

// timeAt returns the zero time for a node that holds none.
func timeAt(n yamldoc.Node) time.Time {
	t, _ := time.Parse(time.RFC3339, n.Text())
	return t
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

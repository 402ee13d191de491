package manifests

import (
	"context"
	"io"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/dump"
	"github.com/olmgraph/olmgraph/internal/kube/extension"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
)

// DumpMigration is Manifests.Migration for dumps of clusters, in any form that
// status.Dump reads. Each cluster is a set. The error is for a path that cannot be read.
func DumpMigration(ctx context.Context, paths []string, stdin io.Reader, opts Options) (*Migration, error) {
	d, err := dump.Read(ctx, paths, stdin)
	if err != nil {
		return nil, err
	}
	fileOf := map[*objects.Object]*objects.File{}
	for _, f := range d.Files {
		for _, o := range f.Objects {
			fileOf[o] = f
		}
	}
	m := &Manifests{}
	for _, c := range d.Clusters {
		s := &set{cluster: c.Name}
		for _, o := range c.Objects {
			if o.Group() == objects.OLMGroup || o.Group() == extension.Group {
				s.all = append(s.all, object{Object: o, file: fileOf[o]})
			}
		}
		if len(s.all) > 0 {
			m.sets = append(m.sets, s)
		}
	}
	return m.migration(ctx, opts, d.Problems)
}

// misreadDump warns if the manifests look like a dump. Folders then do not show what
// shares a cluster.
func (m *Manifests) misreadDump() []finding.Finding {
	for _, s := range m.sets {
		for _, sub := range s.ofKind(objects.OLMGroup, kindSubscription) {
			if sub.rendered != nil || !sub.Node.Get("metadata", "uid").Exists() {
				continue
			}
			f := sub.finding("mixed-dumps", finding.Warning, "Subscription "+sub.Name+" comes from a cluster, but is read as a manifest", "metadata", "uid")
			f.Position = finding.Position{File: f.File, Line: f.Line, Column: f.Column} // in JSON, the line may be the whole dump
			f.Detail = "Manifests are divided by folder, so parts of one cluster may be judged apart, or two clusters together."
			f.Hints = []finding.Hint{{Text: "read it as a dump", Option: "filename", Values: []string{sub.file.Arg}}}
			return []finding.Finding{f}
		}
	}
	return nil
}

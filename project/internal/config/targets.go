package config

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// target is an item of targets.
type target struct {
	Name           yamldoc.Text            `json:"name"`
	OpenShift      yamldoc.Node            `json:"openshift"`
	Template       yamldoc.Text            `json:"template"`
	Sources        []yamldoc.Text          `json:"sources"`
	Output         yamldoc.Text            `json:"output"`
	Published      yamldoc.Text            `json:"published"`
	BundleObjects  *bool                   `json:"bundleObjects"`
	PruneBelow     yamldoc.Text            `json:"pruneBelow"`
	PruneAddsEdges *bool                   `json:"pruneAddsEdges"`
	Heads          map[string]yamldoc.Text `json:"heads"`
	Without        []yamldoc.Text          `json:"without"`
}

// Target is one of a project's catalogs. Package project documents the fields.
type Target struct {
	Name           string
	OpenShift      []string
	Sources        []string
	Output         string
	Published      string
	BundleObjects  *bool
	PruneBelow     *graph.Version
	PruneAddsEdges *bool
	Heads          map[string]string
	Without        []string
	Pos            finding.Position
}

// TargetSettings are the keys of a project with several catalogs.
type TargetSettings struct {
	// TargetNodes are as written, and Targets what they mean.
	TargetNodes []yamldoc.Node `json:"targets"`
	Targets     []Target       `json:"-"`
}

func (f *File) checkTargets(c *checker) {
	if len(f.TargetNodes) == 0 {
		return
	}
	for _, key := range []string{"output", "published"} {
		if field := c.root.Field(key); field.Value.Kind() > yamldoc.Null {
			c.fail(field.Key, key+" is about one catalog, but this file has targets", "move it to its target")
		}
	}
	for _, node := range f.TargetNodes {
		var written target
		if !c.decode(node, &written) {
			continue
		}
		t := f.readTarget(c, node, written)
		for _, other := range f.Targets {
			switch {
			case t.Name == other.Name && t.Name != "":
				c.fail(cmp.Or(written.Name.Node, node), fmt.Sprintf("the target on line %d is named %s too", other.Pos.Line, t.Name), "give each a name of its own")
			case t.Output != "" && other.Output != "" && (disk.Within(t.Output, other.Output) || disk.Within(other.Output, t.Output)):
				c.fail(written.Output.Node, fmt.Sprintf("this output overlaps that of target %s", other.Name), "give each target a folder of its own")
			}
		}
		f.Targets = append(f.Targets, t)
	}
}

func (f *File) readTarget(c *checker, node yamldoc.Node, w target) Target {
	t := Target{
		Name: cmp.Or(w.Name.Value, w.Output.Value), Published: f.Reference(w.Published.Value), Pos: node.Pos(),
		BundleObjects: w.BundleObjects, PruneBelow: parsed(c, w.PruneBelow, nil, parseVersion), PruneAddsEdges: w.PruneAddsEdges,
	}
	if w.Output.Value == "" {
		c.fail(node, "this target has no output", "add the folder of its catalog as output")
	} else {
		t.Output = f.Resolve(w.Output.Value)
	}
	sources := w.Sources
	if sources == nil {
		sources = f.Sources
	}
	if w.Template.Value != "" {
		sources = append([]yamldoc.Text{w.Template}, sources...)
	}
	for _, s := range sources {
		t.Sources = append(t.Sources, f.Reference(s.Value))
	}
	if slices.Contains(t.Sources, "") {
		c.fail(node, "a source of this target is empty", "give a folder, a template, git:REV:PATH or docker://IMAGE")
	}
	t.OpenShift = c.readOpenShift(w)
	for channel, head := range w.Heads {
		if t.Heads == nil {
			t.Heads = map[string]string{}
		}
		t.Heads[channel] = head.Value
	}
	for _, b := range w.Without {
		t.Without = append(t.Without, b.Value)
	}
	return t
}

func (c *checker) readOpenShift(w target) []string {
	if w.OpenShift.Kind() <= yamldoc.Null {
		return nil
	}
	// The text as written, since YAML reads 4.20 as the number 4.2.
	lists := []string{w.OpenShift.Text()}
	if items := w.OpenShift.Items(); len(items) > 0 {
		lists = nil
		for _, item := range items {
			lists = append(lists, item.Text())
		}
	}
	versions, err := openshift.ParseList(lists...)
	if err != nil {
		c.fail(w.OpenShift, err.Error(), "write one version, a range or both, as in v4.12-v4.16,v4.18")
		return nil
	}
	first, last := versions[0], versions[len(versions)-1]
	if first.NeedsObjects() != last.NeedsObjects() && w.BundleObjects == nil {
		c.fail(w.OpenShift, fmt.Sprintf("%s needs bundles with olm.bundle.object, and %s with olm.csv.metadata", first, last),
			"make two targets of it, of which the second begins at v4.17")
	}
	return openshift.Names(versions)
}

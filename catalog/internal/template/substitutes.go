package template

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"
	"github.com/operator-framework/operator-registry/alpha/template/substitutes"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

func (t *Template) readSubstitutes() {
	var file struct {
		Schema        string         `json:"schema"`
		Entries       []yamldoc.Node `json:"entries"`
		Substitutions []struct {
			Name yamldoc.Text `json:"name"`
			Base yamldoc.Text `json:"base"`
		} `json:"substitutions"`
	}
	t.decode(&file)
	images, bases := map[string]bool{}, map[string]bool{}
	for _, s := range file.Substitutions {
		at := cmp.Or(s.Name.Node, s.Base.Node, t.root.FieldFold("substitutions").Key).Pos()
		switch {
		case s.Name.Value == "" || s.Base.Value == "":
			t.reject(at, "a substitution needs both name and base", "give the new bundle's image as name, and the old bundle's name as base")
		case images[s.Name.Value]:
			t.reject(at, s.Name.Value+" is the substitute of two bundles", "delete one of the substitutions")
		case bases[s.Base.Value]:
			t.reject(s.Base.Node.Pos(), s.Base.Value+" has two substitutes", "make the first substitute the base of the second")
		default:
			t.use(use{image: s.Name.Value, pos: at, base: s.Base})
		}
		images[s.Name.Value], bases[s.Base.Value] = true, true
	}
}

// substitute has opm's code move the edges of each base to its substitute.
func (r *rendering) substitute(ctx context.Context) error {
	known, substituteAt := map[string]bool{}, map[string]finding.Position{}
	for _, p := range r.packages {
		for _, b := range p.Bundles {
			known[b.Name] = true
		}
	}
	byImage := map[string]use{}
	for _, u := range r.uses {
		if !known[u.base.Value] {
			r.add(rejected(u.base.Node.Pos(), fmt.Sprintf("the base %s is no bundle of this template", u.base.Value), "name a bundle under entries, or an earlier substitute"))
		}
		name := r.supplied[u.image].Name
		known[name], substituteAt[name], byImage[u.image] = true, u.pos, u
		r.addBundle(u)
	}
	if failed(r.findings) {
		return nil
	}

	var current use
	made, err := new(substitutes.Factory).CreateTemplate(func(_ context.Context, image string) (*declcfg.DeclarativeConfig, error) {
		s := r.supplied[image]
		b := declcfg.Bundle{Schema: declcfg.SchemaBundle, Name: s.Name, Package: s.pkg, Image: image, CsvJSON: string(s.csv())}
		for _, p := range s.Properties {
			b.Properties = append(b.Properties, property.Property{Type: p.Type, Value: p.JSON()})
		}
		current = byImage[image]
		return &declcfg.DeclarativeConfig{Bundles: []declcfg.Bundle{b}}, nil
	}).Render(ctx, bytes.NewReader(r.root.JSON()))
	switch {
	case err != nil && current.image == "":
		return r.explainEntries(ctx, err)
	case err != nil:
		f := rejected(current.pos, fmt.Sprintf("%s cannot stand in for %s", r.supplied[current.image].Name, current.base.Value),
			"give a bundle of the same package, with a name of its own and a higher version or release")
		f.Detail += " It says: " + err.Error()
		r.add(f)
	default:
		for _, c := range made.Channels {
			redirectEdges(r.packages[c.Package].Channel(c.Name), c.Entries, substituteAt)
		}
	}
	return ctx.Err()
}

// redirectEdges gives a channel the entries that substitution made of its own, which
// keep their order and come first.
func redirectEdges(c *catalog.Channel, entries []declcfg.ChannelEntry, substituteAt map[string]finding.Position) {
	for i, e := range entries {
		if i == len(c.Entries) {
			c.Entries = append(c.Entries, catalog.Entry{Pos: substituteAt[e.Name]})
		}
		was := c.Entries[i]
		c.Entries[i].Entry, c.Entries[i].SkipsPos = graph.Entry(e), nil
		for _, name := range e.Skips {
			c.Entries[i].SkipsPos = append(c.Entries[i].SkipsPos, was.EdgePos(graph.Skips, name))
		}
	}
}

// explainEntries says, with positions, why opm refused the entries.
func (r *rendering) explainEntries(ctx context.Context, refusal error) error {
	findings, err := lint.Check(ctx, r.entries, lint.Options{})
	if !failed(findings) {
		findings = []finding.Finding{rejected(r.Pos(), refusal.Error(), "make the entries a complete, valid catalog")}
	}
	r.add(findings...)
	return err
}

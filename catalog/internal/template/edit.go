package template

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/catalog/internal/save"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file writes a change to a rendered template back into its text.

// Empty reports whether the template is sound, and has nothing in it yet.
func (t *Template) Empty() bool {
	return !failed(t.Findings) && len(t.uses)+len(t.entries.Packages)+len(t.entries.Others) == 0
}

// Edit returns the text of a basic or semver template that makes the given packages,
// in place of those of their names in rendered, which is what it makes now. Of the
// channels of a semver template only the tier counts. The findings say why there is
// no such text, and the only error is that of ctx.
func (t *Template) Edit(ctx context.Context, rendered *catalog.Catalog, packages []*catalog.Package) ([]byte, []finding.Finding, error) {
	editor := t.root.Doc().File.Edit()
	if t.Schema == Basic {
		if err := save.Entries(ctx, editor, t.root, rendered, packages); err != nil {
			return nil, nil, err
		}
	}
	var findings []finding.Finding
	for _, now := range packages {
		was := cmp.Or(rendered.Package(now.Name), &catalog.Package{})
		findings = append(findings, t.checkWritable(was, now)...)
		if t.Schema == Basic {
			t.editBundles(editor, was, now)
			continue
		}
		for _, tier := range tiers {
			t.editTier(editor, tier, was, now)
		}
	}
	if len(findings) > 0 {
		return nil, findings, nil
	}
	data, fault := editor.Bytes()
	if fault != nil {
		return nil, []finding.Finding{fault.Finding()}, nil
	}
	return data, nil, nil
}

func (t *Template) checkWritable(was, now *catalog.Package) []finding.Finding {
	var findings []finding.Finding
	for _, b := range now.Bundles {
		if b.Image == "" {
			findings = append(findings, finding.Finding{
				Rule: "invalid-image", Severity: finding.Error, Position: b.Pos, Package: now.Name, Bundle: b.Name,
				Message: fmt.Sprintf("%s has no image, and a template lists bundles only by their images", b.Name),
				Hints:   []finding.Hint{{Text: "name it", Option: "image"}},
			})
		}
	}
	for _, c := range now.Channels {
		if t.Schema == Semver && was.Channel(c.Name) == nil && !IsTier(TierOf(c.Name)) {
			f := invalid(t.Pos(), fmt.Sprintf("a semver template has no channel %s, only the tiers Candidate, Fast and Stable", c.Name), "")
			f.Hints = []finding.Hint{{Text: "name a tier", Option: "channel"}}
			findings = append(findings, f)
		}
	}
	return findings
}

// TierOf returns the tier that a channel's name begins with: stable for stable-v1.
func TierOf(channel string) string {
	tier, _, _ := strings.Cut(strings.ToLower(channel), "-")
	return tier
}

// IsTier reports whether a name, in any case, is that of a tier of a semver template.
func IsTier(name string) bool { return slices.Contains(tiers, strings.ToLower(name)) }

// inTier returns the bundles that a package has in the channels of a tier, oldest first.
func inTier(p *catalog.Package, tier string) []*catalog.Bundle {
	listed := map[string]bool{}
	for _, c := range p.Channels {
		for _, e := range c.Entries {
			listed[e.Name] = listed[e.Name] || TierOf(c.Name) == tier
		}
	}
	return slices.DeleteFunc(oldestFirst(p.Bundles), func(b *catalog.Bundle) bool { return !listed[b.Name] })
}

func oldestFirst(bundles []*catalog.Bundle) []*catalog.Bundle {
	return slices.SortedStableFunc(slices.Values(bundles), func(a, b *catalog.Bundle) int { return versioned(a).Compare(versioned(b)) })
}

func versioned(b *catalog.Bundle) graph.Bundle {
	v, _ := b.Version() // the check reports one that does not parse
	return graph.Bundle{Name: b.Name, Version: v}
}

// mention is an item of a list that stands for a bundle.
type mention struct {
	*catalog.Bundle
	index int
}

// editList has a list, whose mentions are in the order written, name the wanted
// bundles, which are oldest first. Item returns a new item.
func editList(editor *yamldoc.Editor, list yamldoc.Node, mentions []mention, wanted []*catalog.Bundle, item func(*catalog.Bundle) any) {
	items := list.Items()
	for _, m := range mentions {
		i := slices.IndexFunc(wanted, func(b *catalog.Bundle) bool { return b.Name == m.Name })
		if i < 0 {
			editor.Remove(items[m.index])
		} else if wanted[i].Image != m.Image {
			editor.Set(items[m.index].FieldFold("image").Value, wanted[i].Image)
		}
	}
	newestFirst := len(mentions) > 1 && versioned(mentions[0].Bundle).Compare(versioned(mentions[len(mentions)-1].Bundle)) > 0
	if newestFirst {
		wanted = slices.Clone(wanted)
		slices.Reverse(wanted)
	}
	// A new item goes after the one that it follows in the order of versions.
	at := len(items)
	if len(mentions) > 0 {
		at = mentions[0].index
	}
	for _, b := range wanted {
		if i := slices.IndexFunc(mentions, func(m mention) bool { return m.Name == b.Name }); i >= 0 {
			at = mentions[i].index + 1
		} else {
			editor.Insert(list, at, item(b))
		}
	}
}

func (t *Template) editBundles(editor *yamldoc.Editor, was, now *catalog.Package) {
	type item struct {
		Schema string `json:"schema"`
		Name   string `json:"name,omitempty"`
		Image  string `json:"image"`
	}
	list := t.root.FieldFold("entries").Value
	items := list.Items()
	var mentions []mention
	for _, b := range was.Bundles {
		mentions = append(mentions, mention{b, save.ItemAt(items, b.Pos)})
	}
	model, named := t.root, false
	if len(t.uses) > 0 {
		model = items[save.ItemAt(items, t.uses[len(t.uses)-1].pos)]
		named = model.FieldFold("name").Key.Exists()
	}
	editList(editor, list, mentions, oldestFirst(now.Bundles), func(b *catalog.Bundle) any {
		fresh := item{Schema: declcfg.SchemaBundle, Image: b.Image}
		if named {
			fresh.Name = b.Name
		}
		return save.Like(model, fresh)
	})
}

func (t *Template) editTier(editor *yamldoc.Editor, tier string, was, now *catalog.Package) {
	field := t.root.FieldFold(tier)
	list, wanted := field.Value.FieldFold("bundles").Value, inTier(now, tier)
	items := list.Items()
	var mentions []mention
	for _, c := range was.Channels {
		for _, e := range c.Entries {
			if TierOf(c.Name) == tier {
				mentions = append(mentions, mention{was.Bundle(e.Name), save.ItemAt(items, e.Pos)})
			}
		}
	}
	// A bundle is mentioned by its major channel and by its minor one.
	slices.SortFunc(mentions, func(a, b mention) int { return a.index - b.index })
	mentions = slices.Compact(mentions)
	item := func(b *catalog.Bundle) any { return save.Like(t.root, map[string]string{t.key("image"): b.Image}) }
	switch {
	case len(wanted) == 0 && len(items) > 0:
		editor.Delete(t.root, field.Name)
	case len(wanted) == 0, list.Exists():
		editList(editor, list, mentions, wanted, item)
	default:
		var fresh []any
		for _, b := range wanted {
			fresh = append(fresh, item(b))
		}
		editor.Put(t.root, cmp.Or(field.Name, t.key(tier)), save.Like(t.root, map[string][]any{t.key("bundles"): fresh}))
	}
}

// key spells a new key of a semver template: with a capital if its tiers have one,
// or if it has no tier and its schema has.
func (t *Template) key(name string) string {
	model := t.root.FieldFold("schema").Name
	for _, tier := range tiers {
		model = cmp.Or(t.root.FieldFold(tier).Name, model)
	}
	if unicode.IsUpper(rune(model[0])) {
		return strings.ToUpper(name[:1]) + name[1:]
	}
	return name
}

// Differences says where a package that the template makes, which may be nil, is
// not what was meant by the package that Edit was given.
func (t *Template) Differences(meant, made *catalog.Package) []finding.Finding {
	return save.Differences(t.said(meant), t.said(cmp.Or(made, &catalog.Package{Undeclared: true})))
}

// said returns as much of a package as the template says.
func (t *Template) said(p *catalog.Package) *catalog.Package {
	part := relink.Clone(p)
	for i, b := range p.Bundles {
		part.Bundles[i] = &catalog.Bundle{Name: b.Name, Image: b.Image, Pos: b.Pos}
	}
	if t.Schema == Basic {
		return part
	}
	part = &catalog.Package{Name: p.Name, Undeclared: true, Bundles: part.Bundles}
	for _, tier := range tiers {
		c := &catalog.Channel{Name: tier, Pos: t.Pos()}
		for _, b := range inTier(p, tier) {
			c.Entries = append(c.Entries, catalog.Entry{Entry: graph.Entry{Name: b.Name}})
		}
		part.Channels = append(part.Channels, c)
	}
	return part
}

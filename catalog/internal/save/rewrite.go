package save

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// rewrite edits the blobs of a package from what they were to what they are
// now.
func (w *writer) rewrite(was, now *catalog.Package) {
	w.rewritePackage(was, now)
	w.rewriteChannels(was, now)
	w.rewriteBundles(was, now)
	if lacking := w.rewriteOthers(was, now); len(lacking) > 0 {
		w.insert(w.lastBlob(was), true, &catalog.Package{Name: now.Name, Undeclared: true, Others: lacking})
	}
	w.rewriteDeprecations(was, now)
}

// put sets a key in whatever case it is written, or deletes it if empty.
func (b blob) put(mapping yamldoc.Node, key string, value any, empty bool) {
	key = cmp.Or(mapping.FieldFold(key).Name, key)
	if empty {
		b.editor.Delete(mapping, key)
	} else {
		b.editor.Put(mapping, key, value)
	}
}

// list says how to edit the items of one list.
type list[T any] struct {
	key string
	// id tells items apart. Of several with one id, the first is edited.
	id func(T) string
	// wire returns an item as it is written.
	wire func(T) any
	// update edits an item that stays.
	update func(item yamldoc.Node, was, now T)
}

// edit takes the list from was to now. A new item goes after the one that it
// follows in now; the others keep their order.
func (l list[T]) edit(b blob, holder yamldoc.Node, was, now []T) {
	node := holder.FieldFold(l.key).Value
	items := node.Items()
	if len(now) == 0 || len(items) == 0 || len(items) != len(was) {
		wire := make([]any, len(now))
		for i, item := range now {
			wire[i] = l.wire(item)
		}
		b.put(holder, l.key, wire, len(now) == 0)
		return
	}
	index, stays := make(map[string]int, len(was)), make(map[string]bool, len(now))
	for i, item := range slices.Backward(was) {
		index[l.id(item)] = i
	}
	at := 0
	for _, item := range now {
		id := l.id(item)
		if i, had := index[id]; !had {
			b.editor.Insert(node, at, l.wire(item))
		} else if at = i + 1; !stays[id] && l.update != nil {
			l.update(items[i], was[i], item)
		}
		stays[id] = true
	}
	for i, item := range was {
		if !stays[l.id(item)] {
			b.editor.Remove(items[i])
		}
	}
}

// ordered returns a value with its keys as opm writes them in the blob's
// format: as declared in JSON, and sorted in YAML. In a template they are as in its
// other entries.
func (b blob) ordered(value any) any {
	if b.isTemplate() {
		return Like(b.entries(), value)
	}
	text, err := json.Marshal(value)
	if err != nil || b.format() == catalog.JSON {
		return value
	}
	return json.RawMessage(canonical(text))
}

func (w *writer) rewritePackage(was, now *catalog.Package) {
	if now.Undeclared {
		w.at(was.Pos).remove()
		return
	}
	sameIcon := relink.SameIcon(was.Icon, now.Icon)
	sameProperties := slices.EqualFunc(was.Properties, now.Properties, SameProperty)
	if was.DefaultChannel == now.DefaultChannel && was.Description == now.Description && sameIcon && sameProperties {
		return
	}
	b := w.at(was.Pos)
	root := b.root()
	if was.DefaultChannel != now.DefaultChannel {
		b.put(root, "defaultChannel", now.DefaultChannel, false)
	}
	if was.Description != now.Description {
		b.put(root, "description", now.Description, now.Description == "")
	}
	if !sameIcon {
		b.put(root, "icon", b.ordered(now.Icon), now.Icon == nil)
	}
	if !sameProperties {
		b.rewriteProperties(was.Properties, now.Properties)
	}
}

func (b blob) rewriteProperties(was, now []catalog.Property) {
	type wire struct {
		Type  string          `json:"type"`
		Value json.RawMessage `json:"value"`
	}
	list[catalog.Property]{
		key: "properties", id: propertyID,
		wire: func(p catalog.Property) any { return wire{p.Type, canonical(p.JSON())} },
		update: func(item yamldoc.Node, was, now catalog.Property) {
			if !SameProperty(was, now) {
				b.put(item, "value", json.RawMessage(canonical(now.Value)), false)
			}
		},
	}.edit(b, b.root(), was, now)
}

// SameProperty ignores the spelling of the values.
func SameProperty(a, b catalog.Property) bool {
	return a.Type == b.Type && sameJSON(a.JSON(), b.JSON())
}

func propertyID(p catalog.Property) string {
	var w catalog.Withdrawal
	switch {
	case p.Type == catalog.TypePruned:
		return p.Type
	case p.Type == catalog.TypeWithdrawn && json.Unmarshal(p.Value, &w) == nil:
		return p.Type + " " + w.Name
	}
	return p.Type + " " + string(canonical(p.JSON()))
}

func (w *writer) rewriteChannels(was, now *catalog.Package) {
	var others []named
	had, has := relink.ChannelsByName(was), relink.ChannelsByName(now)
	for _, c := range was.Channels {
		if has[c.Name] == nil {
			w.at(c.Pos).remove()
		}
		others = append(others, named{name: c.Name, pos: c.Pos})
	}
	for _, c := range now.Channels {
		old := had[c.Name]
		if old == nil {
			w.place(named{name: c.Name}, others, was.Pos, &catalog.Package{Name: now.Name, Undeclared: true, Channels: []*catalog.Channel{c}})
			continue
		}
		if !slices.EqualFunc(old.Entries, c.Entries, sameEntry) {
			w.at(old.Pos).rewriteEntries(old.Entries, c.Entries)
		}
		if !slices.EqualFunc(old.Properties, c.Properties, SameProperty) {
			w.at(old.Pos).rewriteProperties(old.Properties, c.Properties)
		}
	}
}

func sameEntry(a, b catalog.Entry) bool {
	return a.Name == b.Name && a.Replaces == b.Replaces && a.SkipRange == b.SkipRange && slices.Equal(a.Skips, b.Skips)
}

func (b blob) rewriteEntries(was, now []catalog.Entry) {
	root := b.root()
	skips := list[string]{key: string(graph.Skips), id: func(name string) string { return name }, wire: func(name string) any { return name }}
	list[catalog.Entry]{
		key: "entries", id: func(e catalog.Entry) string { return e.Name },
		wire: func(e catalog.Entry) any { return b.ordered(e.Entry) },
		update: func(item yamldoc.Node, was, now catalog.Entry) {
			if was.Replaces != now.Replaces {
				b.put(item, string(graph.Replaces), now.Replaces, now.Replaces == "")
			}
			if !slices.Equal(was.Skips, now.Skips) {
				skips.edit(b, item, was.Skips, now.Skips)
			}
			if was.SkipRange != now.SkipRange {
				b.put(item, string(graph.SkipRange), now.SkipRange, now.SkipRange == "")
			}
		},
	}.edit(b, root, was, now)
}

func (w *writer) rewriteBundles(was, now *catalog.Package) {
	fresh := make(map[string]*catalog.Bundle, len(now.Bundles))
	for _, b := range slices.Backward(now.Bundles) {
		fresh[b.Name] = b
	}
	only := func(b *catalog.Bundle) *catalog.Package {
		return &catalog.Package{Name: now.Name, Undeclared: true, Bundles: []*catalog.Bundle{b}}
	}
	others, had := make([]named, len(was.Bundles)), make(map[string]bool, len(was.Bundles))
	for i, old := range was.Bundles {
		switch b := fresh[old.Name]; {
		case b == nil:
			w.at(old.Pos).remove()
		case had[old.Name] || sameBundle(old, b):
		case w.wrote(w.at(old.Pos), only(old)):
			w.at(old.Pos).remove()
			w.insert(w.at(old.Pos), true, only(b))
		default:
			w.at(old.Pos).rewriteBundle(old, b)
		}
		others[i], had[old.Name] = named{old.Name, old.Identity.Version, old.Pos}, true
	}
	for _, b := range slices.SortedFunc(slices.Values(now.Bundles), func(a, b *catalog.Bundle) int { return cmp.Compare(a.Name, b.Name) }) {
		if !had[b.Name] {
			w.place(named{name: b.Name, short: b.Identity.Version}, others, was.Pos, only(b))
		}
	}
}

// wrote reports whether a document has the lines that part is written as, and
// so no comment or unknown key that writing it anew would lose.
func (w *writer) wrote(b blob, part *catalog.Package) bool {
	before := strings.TrimSuffix(b.Text[:b.doc().Start], "\n")
	commentAbove := strings.HasPrefix(before[strings.LastIndexByte(before, '\n')+1:], "#")
	lines := func(text string) []string {
		all := strings.Split(text, "\n")
		for i, line := range all {
			all[i] = strings.TrimSuffix(strings.TrimSpace(line), ",")
		}
		slices.Sort(all)
		return slices.DeleteFunc(all, func(line string) bool { return line == "" || line == "---" })
	}
	return !commentAbove && slices.Equal(lines(b.doc().Text()), lines(string(w.encode(part, b.format()))))
}

func (b blob) rewriteBundle(was, now *catalog.Bundle) {
	if was.Image != now.Image {
		b.put(b.root(), "image", now.Image, false)
	}
	b.rewriteProperties(was.Properties, now.Properties)
	list[catalog.RelatedImage]{
		key: "relatedImages", id: func(r catalog.RelatedImage) string { return r.Name + " " + r.Image },
		wire: func(r catalog.RelatedImage) any { return b.ordered(declcfg.RelatedImage{Name: r.Name, Image: r.Image}) },
	}.edit(b, b.root(), was.RelatedImages, now.RelatedImages)
}

func sameImage(r, s catalog.RelatedImage) bool { return r.Name == s.Name && r.Image == s.Image }

// sameBundle ignores the order of properties and images, which an edit in place
// leaves as the user has it.
func sameBundle(a, b *catalog.Bundle) bool {
	members := func(b *catalog.Bundle) []string {
		var all []string
		for _, p := range b.Properties {
			all = append(all, propertyID(p))
		}
		for _, r := range b.RelatedImages {
			all = append(all, r.Name+" "+r.Image)
		}
		slices.Sort(all)
		return all
	}
	return a == b || a.Image == b.Image &&
		(slices.EqualFunc(a.Properties, b.Properties, SameProperty) && slices.EqualFunc(a.RelatedImages, b.RelatedImages, sameImage) ||
			slices.Equal(members(a), members(b)))
}

func (w *writer) rewriteDeprecations(was, now *catalog.Package) {
	id := func(d catalog.Deprecation) string { return d.Schema + " " + d.Name }
	if slices.EqualFunc(was.Deprecations, now.Deprecations, func(a, b catalog.Deprecation) bool { return id(a) == id(b) && a.Message == b.Message }) {
		return
	}
	b, found := w.deprecationsOf(was)
	switch {
	case !found:
		w.insert(w.lastBlob(was), true, &catalog.Package{Name: now.Name, Undeclared: true, Deprecations: now.Deprecations})
	case len(now.Deprecations) == 0:
		b.remove()
	default:
		list[catalog.Deprecation]{
			key: "entries", id: id,
			wire: func(d catalog.Deprecation) any {
				return b.ordered(declcfg.DeprecationEntry{Reference: declcfg.PackageScopedReference{Schema: d.Schema, Name: d.Name}, Message: d.Message})
			},
			update: func(item yamldoc.Node, _, now catalog.Deprecation) { b.put(item, "message", now.Message, false) },
		}.edit(b, b.root(), was.Deprecations, now.Deprecations)
	}
}

// deprecationsOf returns the package's olm.deprecations blob. One with no
// entries has left no position, and must be searched for.
func (w *writer) deprecationsOf(p *catalog.Package) (blob, bool) {
	if len(p.Deprecations) > 0 {
		return w.at(p.Deprecations[0].Pos), true
	}
	for _, f := range w.catalog.Files {
		if !bytes.Contains(f.Bytes(), []byte(declcfg.SchemaDeprecation)) {
			continue
		}
		file := w.open(f.Name)
		for i := range file.size() {
			if b := (blob{file, i}); b.mentions(declcfg.SchemaDeprecation) &&
				b.root().FieldFold("schema").Value.Text() == declcfg.SchemaDeprecation && b.root().FieldFold("package").Value.Text() == p.Name {
				return b, true
			}
		}
	}
	return blob{}, false
}

// lastBlob returns the package's last document in the file of its olm.package.
func (w *writer) lastBlob(p *catalog.Package) blob {
	last := w.at(p.Pos)
	for _, pos := range positions(p) {
		if pos.File == last.Name {
			last.index = max(last.index, w.at(pos).index)
		}
	}
	return last
}

// sameJSON ignores the order of keys and the spelling of escapes.
func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || bytes.Equal(canonical(a), canonical(b))
}

// canonical returns JSON in one spelling.
func canonical(text json.RawMessage) []byte {
	// Most of a catalog's bytes are objects in base64, which have only one.
	if data, ok := bytes.CutPrefix(text, []byte(`{"data":"`)); ok && bytes.IndexByte(data, '"') == len(data)-len(`"}`) && !bytes.Contains(data, []byte(`\`)) {
		return text
	}
	var value any
	if json.Unmarshal(text, &value) != nil {
		return text
	}
	again, _ := json.Marshal(value) // it has just been JSON
	return again
}

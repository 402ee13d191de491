package kustomize

import (
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// patch is one strategic-merge patch, whose body is a mapping, or one JSON patch,
// whose body is a list of operations.
type patch struct {
	body   yamldoc.Node
	target *types.Selector
}

// maxCopies bounds the copy operations of one overlay, as each can double the
// size of an object.
const maxCopies = 12

// copies counts those that copy a part of the object. A nil patch has none.
func (p *patch) copies() int {
	if p == nil {
		return 0
	}
	return len(slices.DeleteFunc(slices.Clone(p.body.Items()), func(op yamldoc.Node) bool { return op.Get("op").Text() != "copy" }))
}

// isInline reports whether an entry that may be a path is the content itself.
func isInline(entry string) bool {
	return strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{")
}

func pathOrPatch(entry string) types.Patch {
	if isInline(entry) {
		return types.Patch{Patch: entry}
	}
	return types.Patch{Path: entry}
}

// inline returns the YAML in a string as a file. Blank lines and indentation put
// it at its place in the kustomization, so that positions in it are right.
func inline(text yamldoc.Node) *objects.File {
	at, content := text.Pos(), text.Text()
	lines := slices.Collect(strings.Lines(content))
	above := at.Line - 1
	if written := slices.Collect(strings.Lines(text.Doc().File.Text)); len(written) >= at.Line+len(lines) {
		block := written[at.Line : at.Line+len(lines)]
		if slices.EqualFunc(block, lines, func(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }) &&
			!slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "---") }) {
			above, content = at.Line, strings.Join(block, "")
		}
	}
	f := &objects.File{Path: at.File, Stream: yamldoc.New(at.File, []byte(strings.Repeat("\n", above)+content))}
	f.Objects, f.Findings = objects.Parse(f.Stream)
	return f
}

// addPatch adds a step for each document of a patch. A late one is applied after
// names and labels have changed.
func (k *Kustomization) addPatch(p types.Patch, at yamldoc.Node, late bool) {
	var file *objects.File
	switch {
	case (p.Path == "") == (p.Patch == ""):
		k.fault(at, "a patch needs either path or patch", "give it one of the two")
	case p.Path != "":
		file = k.open(p.Path, at, Patch, MayChange)
	case at.Kind() == yamldoc.Map:
		file = inline(at.FieldFold("patch").Value)
	default:
		file = inline(at)
	}
	if comparesNumbers(p.Target) {
		k.passOver(at, "the patch", whyNoComparison, MayChange)
		return
	}
	bodies := k.documents(file)
	if p.Target != nil && len(bodies) > 1 {
		k.fault(at, "a patch that has a target must be a single document", "give each document an entry of its own")
		return
	}
	for _, body := range bodies {
		k.addPatchBody(p, body, late)
	}
}

func (k *Kustomization) addPatchBody(p types.Patch, body yamldoc.Node, late bool) {
	p.Path, p.Patch = "", body.Doc().Text()
	if body.Kind() == yamldoc.List {
		p.Patch = string(body.JSON())
	} else if err := checkObjects(p.Patch); err != nil {
		k.fault(body, "kustomize cannot read this patch: "+cause(err), "write part of an object with its kind and name, or a list of JSON patch operations")
		return
	}
	s := k.add(body, func(d *draft) {
		entry := types.Patch{Path: d.file(p.Patch), Target: p.Target, Options: p.Options}
		if late {
			d.transformer("PatchTransformer", entry)
		} else {
			d.Patches = append(d.Patches, entry)
		}
	})
	s.patch = &patch{body: body, target: p.Target}
	s.sets = s.patch.sets
	if p.Target == nil {
		quoted := func(path ...string) string { return regexp.QuoteMeta(body.Get(path...).Text()) }
		s.needsTarget = body.Kind() == yamldoc.Map
		s.patch.target = &types.Selector{ResId: resid.ResId{
			Gvk: resid.Gvk{Kind: quoted("kind")}, Name: quoted("metadata", "name"), Namespace: quoted("metadata", "namespace"),
		}}
	}
}

// sets says where the patch gives a field of o the value that it has in the end.
func (p *patch) sets(o *Object, f field) (finding.Position, bool) {
	if !o.selectedBy(p.target) {
		return finding.Position{}, false
	}
	if p.body.Kind() != yamldoc.List {
		return f.writtenIn(p.body, 0)
	}
	for _, op := range slices.Backward(p.body.Items()) {
		pointer := strings.Split(op.Get("path").Text(), "/")[1:]
		for i, part := range pointer {
			pointer[i] = strings.NewReplacer("~1", "/", "~0", "~").Replace(part)
		}
		if op.Get("op").Text() == "test" || !f.overlaps(pointer) {
			continue
		}
		// An operation that has no value, or that changes a part of the field or
		// makes its key, is itself the place.
		if !op.Get("value").Exists() || len(pointer) > len(f.path) || len(pointer) == len(f.path) && f.isKey {
			return op.Get("path").Pos(), true
		}
		if at, ok := f.writtenIn(op.Get("value"), len(pointer)); ok {
			return at, true
		}
	}
	return finding.Position{}, false
}

package save

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Check is the check that a Plan has had, for changes to c that were made some
// other way and may concern any package. It returns why they must not be saved.
func Check(ctx context.Context, c *catalog.Catalog, changes []disk.Change) ([]finding.Finding, error) {
	_, findings, err := reread(ctx, c, changes, nil)
	return findings, err
}

// reread loads the changed files, and those of c that are also named, as opm will.
// The findings say if a template is changed, or if opm has a new reason to refuse.
func reread(ctx context.Context, c *catalog.Catalog, changes []disk.Change, also map[string]bool) (*catalog.Catalog, []finding.Finding, error) {
	var files []catalog.File
	changed := pathsOf(changes)
	for _, change := range changes {
		if change.New != nil {
			files = append(files, catalog.File{Name: change.Path, Data: change.New})
		}
	}
	for _, f := range c.Files {
		if also[f.Name] && !changed[f.Name] {
			files = append(files, f)
		}
	}
	after, err := catalog.Parse(ctx, c.Name, files...)
	if err != nil {
		return nil, nil, err
	}
	var findings []finding.Finding
	for _, pos := range Templates(c) {
		if changed[pos.File] {
			findings = append(findings, uneditable(finding.Finding{
				Position: pos, Message: "this file is a template, and writing a catalog to it would spoil it", Fix: "keep the template outside the catalog's folder",
			}))
		}
	}
	faults := slices.Concat(after.Problems, after.Remarks)
	finding.MarkPreexisting(faults, slices.Concat(c.Problems, c.Remarks))
	for _, f := range faults {
		if f.Refused && !f.Preexisting {
			findings = append(findings, f)
		}
	}
	return after, findings, nil
}

func pathsOf(changes []disk.Change) map[string]bool {
	paths := map[string]bool{}
	for _, c := range changes {
		paths[c.Path] = true
	}
	return paths
}

func uneditable(f finding.Finding) finding.Finding {
	f.Rule, f.Severity = yamldoc.RuleUneditable, finding.Error
	return f
}

// compare refuses changes after which one of the packages is not there once and
// whole, or anything else in the changed files is not as it was. It does not
// rely on how the changes were arrived at.
func (w *writer) compare(after *catalog.Catalog, changed map[string]bool, packages []*catalog.Package) {
	everywhere := func(finding.Position) bool { return true }
	inChanged := func(pos finding.Position) bool { return changed[pos.File] }
	var brought []catalog.Blob
	saved := map[string]bool{}
	for _, p := range packages {
		w.sameBlobs(p.Name, summarize(p, everywhere), summarize(after.Package(p.Name), everywhere))
		brought, saved[p.Name] = append(brought, p.Others...), true
	}
	for _, p := range w.catalog.Packages {
		if !saved[p.Name] {
			w.sameBlobs(p.Name, summarize(p, inChanged), summarize(after.Package(p.Name), inChanged))
		}
	}
	wanted := slices.Clone(brought)
	for _, b := range customBlobs(w.catalog) {
		if inChanged(b.Pos) && !slices.ContainsFunc(brought, func(own catalog.Blob) bool { return sameName(own, b) }) {
			wanted = append(wanted, b)
		}
	}
	kept := customBlobs(after)
	for _, b := range wanted {
		if !slices.ContainsFunc(kept, func(other catalog.Blob) bool { return sameBlob(b, other) }) {
			w.refuse(finding.Finding{Position: b.Pos, Message: fmt.Sprintf("this %s blob would be lost", b.Schema), Fix: "move it to a file of its own"})
		}
	}
}

// sameBlobs refuses the first difference between two summaries of a package.
func (w *writer) sameBlobs(pkg string, want, got map[string][]summary) {
	all := maps.Clone(want)
	maps.Copy(all, got)
	for _, id := range slices.Sorted(maps.Keys(all)) {
		f := finding.Finding{Position: all[id][len(all[id])-1].pos, Package: pkg, Fix: "make the change by hand"}
		switch {
		case len(got[id]) > max(len(want[id]), 1):
			f.Message, f.Fix = fmt.Sprintf("package %s would have %s twice", pkg, id), "delete one of the two"
			f.Hints = []finding.Hint{FreshHint}
		case len(got[id]) == 0 || len(want[id]) == 0 || got[id][0].sum != want[id][0].sum:
			f.Message = fmt.Sprintf("%s of package %s would not read back as it should", id, pkg)
		default:
			continue
		}
		w.refuse(f)
		return
	}
}

// summary stands for the meaning of a blob, in which order and repeats play no part.
type summary struct {
	sum [sha256.Size]byte
	pos finding.Position
}

// summarize returns the blobs of p, which may be nil, by schema and name. It
// leaves out custom ones, and those at a position that is not wanted.
func summarize(p *catalog.Package, wanted func(finding.Position) bool) map[string][]summary {
	all := map[string][]summary{}
	add := func(id string, pos finding.Position, properties []catalog.Property, facts ...string) {
		if !wanted(pos) {
			return
		}
		for _, property := range properties {
			facts = append(facts, fmt.Sprintf("%q %x", property.Type, sha256.Sum256(canonical(property.JSON()))))
		}
		all[id] = append(all[id], summary{sha256.Sum256(fmt.Appendf(nil, "%q", asSet(facts))), pos})
	}
	if p == nil {
		return all
	}
	if !p.Undeclared {
		add(declcfg.SchemaPackage, p.Pos, p.Properties, fmt.Sprintf("%q %q %v", p.DefaultChannel, p.Description, p.Icon))
	}
	for _, c := range p.Channels {
		entries := map[string]string{}
		for _, e := range slices.Backward(c.Entries) { // of two with one name, the first counts
			entries[e.Name] = fmt.Sprintf("%q %q %q %q", e.Name, e.Replaces, e.SkipRange, asSet(e.Skips))
		}
		add("channel "+c.Name, c.Pos, c.Properties, slices.Collect(maps.Values(entries))...)
	}
	for _, b := range p.Bundles {
		images := []string{b.Image}
		for _, r := range b.RelatedImages {
			images = append(images, r.Name+" "+r.Image)
		}
		add("bundle "+b.Name, b.Pos, b.Properties, images...)
	}
	messages := map[string]string{}
	for _, d := range slices.Backward(p.Deprecations) {
		messages[d.Schema+" "+d.Name] = fmt.Sprintf("%q %q %q", d.Schema, d.Name, d.Message)
	}
	if len(messages) > 0 {
		add(declcfg.SchemaDeprecation, p.Deprecations[0].Pos, nil, slices.Collect(maps.Values(messages))...)
	}
	return all
}

func asSet(items []string) []string { return slices.Compact(slices.Sorted(slices.Values(items))) }

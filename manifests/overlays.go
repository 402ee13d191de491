package manifests

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/manifests/internal/kustomize"
)

func isKustomization(f *objects.File) bool {
	return slices.Contains(kustomize.Names, filepath.Base(objects.ID(f.Path)))
}

// makeSets renders the kustomizations that are named or that no other includes,
// and divides the files that none uses.
func (m *Manifests) makeSets(ctx context.Context) error {
	reader := kustomize.NewReader(m.files)
	var found []*kustomize.Kustomization
	seen := map[*kustomize.Kustomization]bool{nil: true}
	for _, f := range m.files {
		if !isKustomization(f) {
			continue
		}
		if k := reader.Read(f.At.Parent()); !seen[k] {
			found, seen[k] = append(found, k), true
		}
	}
	for _, k := range found {
		if k.Included && !m.isNamed(k.Dir.String()) && !m.isNamed(k.File.Path) {
			continue
		}
		if err := m.render(ctx, k); err != nil {
			return err
		}
	}
	m.sets = append(m.sets, divide(m.sortOut(reader, found))...)
	return nil
}

// render adds the overlay's set, or says why it has none.
func (m *Manifests) render(ctx context.Context, k *kustomize.Kustomization) error {
	passOver := func(why string) {
		m.unchecked = append(m.unchecked, finding.Unchecked{What: "Passed over " + k.Dir.String(), Why: why})
	}
	switch {
	case k.Component:
		passOver("a component is judged only in an overlay that includes it")
		return nil
	case isTemplateFolder(k.Dir.Join("bases")) && exists(k.Dir.Join("bases")):
		passOver("operator-sdk makes a bundle from it")
		return nil
	}
	r, err := k.Render(ctx)
	if err != nil {
		return err
	}
	if len(r.Faults) > 0 {
		m.faults = append(m.faults, r.Faults...)
		passOver("its kustomization does not render")
		return nil
	}
	for _, u := range r.Unchecked {
		if !slices.Contains(m.unchecked, u) {
			m.unchecked = append(m.unchecked, u)
		}
	}
	s := &set{overlay: k.Dir.String(), partial: r.Effect >= kustomize.MayAdd, unsure: r.Effect == kustomize.MayChange}
	for _, o := range r.Objects {
		file := o.File
		if file == nil {
			file = k.File
		}
		s.all = append(s.all, object{Object: o.Object, file: file, rendered: o})
	}
	m.sets = append(m.sets, s)
	return nil
}

// sortOut fills in patches and unlisted, drops the files that are data for a
// generator, and returns the plain files.
func (m *Manifests) sortOut(reader *kustomize.Reader, found []*kustomize.Kustomization) (plain []*objects.File) {
	above := m.kustomizationsAbove()
	folders := map[string]bool{}
	for _, k := range found {
		folders[objects.ID(k.Dir.String())] = true
	}
	var kept []*objects.File
	for _, f := range m.files {
		switch role := reader.Role(f); {
		case f.Path == objects.Stdin:
			plain = append(plain, f)
		case role == kustomize.Input && !isKustomization(f):
			continue
		case role == kustomize.Patch:
			m.patches = append(m.patches, f)
		case role != kustomize.Unused:
		case above.Role(f) == kustomize.Patch:
			m.patches = append(m.patches, f)
			m.unchecked = append(m.unchecked, finding.Unchecked{What: "Passed over " + f.Path, Why: "it is a patch, and its kustomization is not among the paths"})
		case len(f.Objects) > 0 && belowAny(folders, objects.ID(f.Path)) && !m.isNamed(f.Path):
			m.unlisted = append(m.unlisted, f)
		default:
			plain = append(plain, f)
		}
		kept = append(kept, f)
	}
	m.files = kept
	return plain
}

// belowAny reports whether one of the folders holds the path, at any depth.
func belowAny(folders map[string]bool, path string) bool {
	for !folders[path] && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return folders[path]
}

// kustomizationsAbove reads the nearest one above each argument, which tells a
// patch that is named without it from a manifest.
func (m *Manifests) kustomizationsAbove() *kustomize.Reader {
	const farthest = 3
	reader := kustomize.NewReader(m.files)
	for _, dir := range m.args {
		for range farthest {
			dir = dir.Parent()
			if reader.Read(dir) != nil {
				break
			}
		}
	}
	return reader
}

// overlayFindings gathers the findings of several sets. Overlays share their
// bases, so one that is the same in several is given once, and names them.
type overlayFindings struct {
	findings []finding.Finding
	overlays map[sameFinding][]string
}

// sameFinding is equal for one fault in several overlays, whose channels may differ.
type sameFinding struct {
	at, rule, message string
	severity          finding.Severity
}

func sameAs(f finding.Finding) sameFinding {
	return sameFinding{f.Location(), f.Rule, f.Message, f.Severity}
}

// add takes findings about the objects of s, and moves them to the user's files.
func (g *overlayFindings) add(s *set, findings []finding.Finding) {
	if g.overlays == nil {
		g.overlays = map[sameFinding][]string{}
	}
	rendered := map[string]*kustomize.Object{} // by the name of the text that each was rendered to
	for _, o := range slices.Backward(s.all) {
		if o.rendered != nil {
			rendered[o.Node.Doc().File.Name] = o.rendered
		}
	}
	for _, f := range findings {
		if rendered[f.File] == nil {
			g.findings = append(g.findings, f)
			continue
		}
		f.Position, f.Edits = rendered[f.File].Locate(f.Position), nil
		if s.unsure && f.Severity == finding.Error && f.Rule != ruleOrphanCSV {
			f.Severity, f.Detail = finding.Warning, strings.TrimSpace(f.Detail+" What was passed over may change this.")
		}
		same := sameAs(f)
		if g.overlays[same] == nil {
			g.findings = append(g.findings, f)
		}
		if names := g.overlays[same]; names == nil || names[len(names)-1] != s.overlay {
			g.overlays[same] = append(g.overlays[same], s.overlay)
		}
	}
}

// list returns the findings. One outside its overlay's folder names the overlay.
func (g *overlayFindings) list() []finding.Finding {
	findings := append([]finding.Finding{}, g.findings...)
	for i, f := range findings {
		names := g.overlays[sameAs(f)]
		if len(names) > 1 || len(names) == 1 && !disk.Within(objects.ID(names[0]), objects.ID(f.File)) {
			findings[i].Detail = strings.TrimSpace(f.Detail + " Found by rendering " + printable.List(names) + ".")
		}
	}
	return findings
}

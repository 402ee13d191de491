package bundle

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const (
	kindCSV = v1alpha1.ClusterServiceVersionKind
	kindCRD = "CustomResourceDefinition"
)

// api is one version of a kind that a bundle provides.
type api struct {
	property.GVK
	plural string
}

// manifest is what one file of manifests/ holds.
type manifest struct {
	log
	file, text string
	objects    []Object
	provided   []api
	csvs       []yamldoc.Bookmark
	// stray is true if it holds anything but objects.
	stray bool
}

// manifestCache holds parsed files by their text. CRDs are most of a package's
// bytes, and about half of them repeat from one release to the next.
type manifestCache struct{ byText sync.Map }

func (c *manifestCache) parse(file *yamldoc.File) *manifest {
	if declaresKind(file.Text, kindCSV) {
		return parseManifest(file)
	}
	cached, _ := c.byText.LoadOrStore(file.Text, sync.OnceValue(func() *manifest { return parseManifest(file) }))
	// Positions name the file, so a result that has any is not shared.
	if m := cached.(func() *manifest)(); m.file == file.Name || len(m.findings)+len(m.csvs) == 0 && len(m.objects) > 0 {
		return m
	}
	return parseManifest(file)
}

func parseManifest(file *yamldoc.File) *manifest {
	m := &manifest{file: file.Name, text: file.Text}
	// Only what is named or worded as a manifest has to be one.
	meant := disk.IsDataFile(file.Name) || strings.HasPrefix(file.Text, "apiVersion:")
	for _, doc := range file.Docs {
		doc.Borrow(func(root yamldoc.Node, err *yamldoc.Error) {
			if err == nil && !root.Exists() {
				return
			}
			kind := root.Get("kind").Text()
			m.stray = m.stray || kind == ""
			switch {
			case err != nil && meant:
				m.findings = append(m.findings, err.Finding())
			case kind == "" && meant:
				m.warn(ruleIgnored, root.Pos(), "this document has no kind, so it is not part of the bundle", "add apiVersion and kind, or move it out of manifests/")
			case kind != "":
				m.add(root, kind)
			}
		})
	}
	return m
}

func (m *manifest) add(root yamldoc.Node, kind string) {
	o := Object{APIVersion: root.Get("apiVersion").Text(), Kind: kind, Name: root.Get("metadata", "name").Text(), JSON: root.EscapedJSON(), text: m.text}
	if len(m.objects) > 0 {
		m.warn(ruleIgnored, root.Pos(), fmt.Sprintf("opm, and OLM when it unpacks an image, read only the first document of a file and would miss %s %s", kind, o.Name),
			"give each object a file of its own")
	}
	m.objects = append(m.objects, o)
	switch kind {
	case kindCSV:
		m.csvs = append(m.csvs, root.Bookmark())
	case kindCRD:
		var spec struct {
			Group   string `json:"group"`
			Version string `json:"version"`
			Names   struct {
				Kind   string `json:"kind"`
				Plural string `json:"plural"`
			} `json:"names"`
			Versions []struct {
				Name string `json:"name"`
			} `json:"versions"`
		}
		m.decode(root.Get("spec"), &spec)
		provide := func(version string) {
			m.provided = append(m.provided, api{property.GVK{Group: spec.Group, Kind: spec.Names.Kind, Version: version}, spec.Names.Plural})
		}
		for _, v := range spec.Versions {
			provide(v.Name)
		}
		if spec.Version != "" && strings.HasSuffix(o.APIVersion, "/v1beta1") {
			provide(spec.Version)
		}
	}
}

// readManifests fills in Objects, and returns the CSV and the CRDs' APIs.
func (b *reading) readManifests(s *Source, cache *manifestCache) (csv *yamldoc.Bookmark, provided []api) {
	if s.manifests == nil {
		return csv, nil
	}
	members, err := s.manifests.List()
	if err != nil {
		b.findings = append(b.findings, yamldoc.Unreadable(s.manifests.String(), err))
	}
	for _, e := range members {
		if e.IsDir || e.Hidden() {
			b.checkMemberForV1(e)
			continue
		}
		file, err := yamldoc.Read(e.Path)
		if err != nil {
			b.findings = append(b.findings, yamldoc.Unreadable(e.String(), err))
			continue
		}
		m := cache.parse(file)
		if m.stray {
			b.refuseStray(file.Name)
		}
		b.files = append(b.files, m.text)
		b.findings, provided = append(b.findings, m.findings...), append(provided, m.provided...)
		for _, o := range m.objects {
			if o.File = file.Name; o.Kind != kindCSV || !slices.ContainsFunc(b.Objects, isCSV) {
				b.Objects = append(b.Objects, o)
			}
		}
		for _, found := range m.csvs {
			if csv == nil {
				csv = &found
				continue
			}
			b.warn(ruleIgnored, found.Pos(), "this second ClusterServiceVersion is ignored in favour of the one in "+csv.Pos().File, "delete one of them")
		}
	}
	if csv == nil && !b.failed() {
		b.invalid(at(*s.manifests), "no file here holds a ClusterServiceVersion", "add the bundle's CSV")
	}
	return csv, provided
}

func isCSV(o Object) bool { return o.Kind == kindCSV }

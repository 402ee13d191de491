// Package bundle finds and reads registry+v1 operator bundles, and renders
// each as the olm.bundle blob that opm would.
package bundle

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"
	"github.com/operator-framework/operator-registry/alpha/property"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// The rules under which reading a bundle reports.
const (
	ruleInvalid = "invalid-bundle"
	ruleMended  = "mended"
	ruleIgnored = "ignored-content"
)

// Bundle is the content of one bundle.
type Bundle struct {
	// Release holds its name and version, and the channels and edges that it
	// declares.
	graph.Release
	Package        string
	DefaultChannel string
	// Dir is where it was read, and Image the image that it was pulled from.
	Dir, Image string
	// Annotations are those of metadata/annotations.yaml.
	Annotations map[string]string
	Description string
	Icon        *declcfg.Icon
	// Objects are its manifests, in the order of their files.
	Objects []Object
	Pos     Positions

	folder         disk.Path
	files          []string
	properties     []property.Property
	metadata       property.Property
	relatedImages  []declcfg.RelatedImage
	operatorImages []string
	refusalsByV1   []string
}

// ReadBeside returns a file of the folder that holds the bundle's own, such as
// ci.yaml, from the disk or the git revision that the bundle was read from. If
// there is no such file, the error wraps fs.ErrNotExist.
func (b *Bundle) ReadBeside(name string) (path string, data []byte, err error) {
	folder := b.folder
	if folder.FS() == nil { // the bundle was made by the caller
		folder = disk.Dir(b.Dir)
	}
	file := folder.Parent().Join(name)
	data, err = file.Read()
	return file.String(), data, err
}

// Files returns the contents of the files that OLM unpacks: those of manifests/ and
// metadata/, but for the annotations. The result must not be changed.
func (b *Bundle) Files() []string { return b.files }

// Object is one manifest of a bundle.
type Object struct {
	APIVersion, Kind, Name string
	// JSON may be shared between bundles and must not be changed.
	JSON json.RawMessage
	File string

	// text is the whole of File.
	text string
}

// Positions say where a bundle declares things. What is absent has the zero
// position.
type Positions struct {
	Name, Version, Replaces, SkipRange finding.Position
	Package, Channels, DefaultChannel  finding.Position
	// Skips runs parallel to the bundle's Skips.
	Skips []finding.Position
	// Images holds each related and operator image.
	Images map[string]finding.Position
	// Properties holds the declared properties and dependencies, by their
	// rendered value.
	Properties map[string]finding.Position
}

// Load reads the one bundle at path. The Bundle is usable unless the findings
// hold an error.
func Load(ctx context.Context, path string) (*Bundle, []finding.Finding, error) {
	sources, err := Find(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	if len(sources) != 1 {
		return nil, nil, fmt.Errorf("%q holds %d bundles, not one", path, len(sources))
	}
	b, findings := new(Reader).Read(sources[0])
	return b, findings, nil
}

// Reader reads bundles, and parses a manifest that several have in common only
// once. It holds on to those, so use one for each package. The zero Reader is
// ready, and safe for concurrent use.
type Reader struct{ manifests manifestCache }

// Read returns the bundle, which is usable unless the findings hold an error.
// Even then it has whatever could be read.
func (r *Reader) Read(s *Source) (*Bundle, []finding.Finding) {
	m := s.metadata
	b := &reading{Bundle: &Bundle{
		Package: s.Package, DefaultChannel: m.defaultChannel, Dir: s.Dir, Image: s.Image, Annotations: m.annotations, folder: s.folder,
		Pos: Positions{
			Package: m.packagePos, Channels: m.channelsPos, DefaultChannel: m.defaultChannelPos,
			Images: map[string]finding.Position{}, Properties: map[string]finding.Position{},
		},
	}}
	b.Channels, b.findings, b.files = m.channels, slices.Clone(m.findings), slices.Clone(m.files)
	b.refusalsByV1 = m.refusalsByV1()
	if csv, provided := b.readManifests(s, &r.manifests); csv != nil {
		csv.Borrow(func(root yamldoc.Node) { b.readCSV(root, provided, m) })
	}
	for i := range b.findings {
		b.findings[i].Package, b.findings[i].Bundle = b.Package, b.Name
	}
	return b.Bundle, b.findings
}

// reading is a bundle on its way in.
type reading struct {
	*Bundle
	log
}

// log gathers findings.
type log struct{ findings []finding.Finding }

func (l *log) invalid(at finding.Position, message, fix string) {
	l.findings = append(l.findings, finding.Finding{Rule: ruleInvalid, Severity: finding.Error, Position: at, Message: message, Fix: fix})
}

func (l *log) warn(rule string, at finding.Position, message, fix string) {
	l.findings = append(l.findings, finding.Finding{Rule: rule, Severity: finding.Warning, Position: at, Message: message, Fix: fix})
}

// decode fills pointer from n, and reports whether all of n fitted.
func (l *log) decode(n yamldoc.Node, pointer any) bool {
	errs := n.Decode(pointer)
	for _, err := range errs {
		l.findings = append(l.findings, err.Finding())
	}
	return len(errs) == 0
}

func (l *log) failed() bool { return finding.Count(l.findings, finding.Error) > 0 }

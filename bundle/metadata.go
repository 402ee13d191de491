package bundle

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

const (
	annotationPrefix         = "operators.operatorframework.io.bundle."
	annotationPackage        = annotationPrefix + "package.v1"
	annotationManifests      = annotationPrefix + "manifests.v1"
	annotationChannels       = annotationPrefix + "channels.v1"
	annotationDefaultChannel = annotationPrefix + "channel.default.v1"
)

// metadata is what a bundle's metadata folder says.
type metadata struct {
	log
	// ofBundle is true if any data file mentions a bundle annotation.
	ofBundle bool
	// files are the contents of all but annotations.yaml.
	files []string

	pkg, defaultChannel                        string
	channels                                   []string
	annotations                                map[string]string
	packagePos, channelsPos, defaultChannelPos finding.Position
	dependencies, properties                   yamldoc.Node
}

// readMetadata recognises files by content, as opm does: the first with
// annotations, the first with dependencies and the first with properties.
func readMetadata(dir disk.Path) metadata {
	var m metadata
	members, err := dir.List()
	if err != nil {
		m.ofBundle, m.findings = true, append(m.findings, yamldoc.Unreadable(dir.String(), err))
	}
	for _, e := range members {
		if e.IsDir || e.Hidden() {
			continue
		}
		file, err := yamldoc.Read(e.Path)
		if err != nil {
			m.findings = append(m.findings, yamldoc.Unreadable(e.String(), err))
			continue
		}
		if e.Base() != "annotations.yaml" {
			m.files = append(m.files, file.Text)
		}
		m.ofBundle = m.ofBundle || disk.IsDataFile(e.Base()) && strings.Contains(file.Text, annotationPrefix)
		for root, err := range file.Roots() {
			if err == nil {
				m.readFile(root)
			} else if disk.IsDataFile(e.Base()) {
				f := err.Finding()
				f.Detail = "opm would pass over this file without a word, and lose whatever it declares."
				m.findings = append(m.findings, f)
			}
		}
	}
	if m.annotations == nil && !m.failed() {
		m.invalid(at(dir), "no file here names the bundle's package", "add annotations.yaml with the annotation "+annotationPackage)
	}
	return m
}

func (m *metadata) readFile(root yamldoc.Node) {
	if annotations := root.FieldFold("annotations").Value; m.annotations == nil &&
		(annotations.Get(annotationPackage).Exists() || annotations.Get(annotationChannels).Exists()) {
		m.readAnnotations(annotations)
	}
	for key, first := range map[string]*yamldoc.Node{"dependencies": &m.dependencies, "properties": &m.properties} {
		switch f := root.FieldFold(key); {
		case f.Value.Kind() <= yamldoc.Null, f.Value.Kind() == yamldoc.List && len(f.Value.Items()) == 0:
		case first.Exists():
			m.warn(ruleIgnored, f.Key.Pos(), fmt.Sprintf("these %s are ignored, as opm takes only those in %s", key, first.Pos().File), "merge the two lists")
		default:
			*first = f.Value
		}
	}
	finding.Sort(m.findings)
}

func (m *metadata) readAnnotations(annotations yamldoc.Node) {
	m.annotations, m.ofBundle = map[string]string{}, true
	for _, f := range annotations.Fields() {
		m.annotations[f.Name] = f.Value.Text()
	}
	text := func(key string) (string, finding.Position) {
		n := annotations.Get(key)
		if n.Kind() > yamldoc.String {
			m.invalid(n.Pos(), fmt.Sprintf("%s must be text, not %s", key, n.Kind()), "write several channels on one line, with commas between them")
		}
		if n.Resolved() != n.Text() {
			m.warn(ruleMended, n.Pos(), fmt.Sprintf("opm reads the unquoted %s as %s; using %s", n.Text(), n.Resolved(), n.Text()), fmt.Sprintf("write it in quotes: %q", n.Text()))
		}
		return strings.TrimSpace(n.Text()), n.Pos()
	}
	var channels string
	m.pkg, m.packagePos = text(annotationPackage)
	m.defaultChannel, m.defaultChannelPos = text(annotationDefaultChannel)
	channels, m.channelsPos = text(annotationChannels)
	for name := range strings.SplitSeq(channels, ",") {
		if name = strings.TrimSpace(name); name != "" && !slices.Contains(m.channels, name) {
			m.channels = append(m.channels, name)
		}
	}
	if m.channelsPos.File == "" {
		m.channelsPos = annotations.Pos()
	}
	if m.pkg == "" {
		m.invalid(annotations.Pos(), "the annotations name no package", "add the annotation "+annotationPackage)
	}
}

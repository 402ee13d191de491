package route

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// v1 follows a ClusterExtension.
type v1 struct {
	subject
	extension *graph.Extension
	byChannel map[string]*graph.Extension
}

func newV1(s subject) (*v1, error) {
	m := &v1{subject: s, byChannel: map[string]*graph.Extension{}}
	var err error
	if m.extension, err = m.in(s.Channels...); err != nil {
		return nil, fmt.Errorf("the version range: %w", err)
	}
	return m, nil
}

func (m *v1) in(channels ...string) (*graph.Extension, error) {
	return m.graph.Extension(graph.ExtensionSpec{Channels: channels, Version: m.Version, ReleaseField: m.ReleaseField})
}

func (m *v1) step(from station, channel string) (Hop, station, bool) {
	if m.byChannel[channel] == nil {
		m.byChannel[channel], _ = m.in(channel) // newV1 has checked the range
	}
	hop, ok := m.byChannel[channel].Next(from.Bundle)
	return describe(m.graph, from.Bundle, hop), station{Bundle: hop.To}, ok
}

func (m *v1) course(from *graph.Bundle) Course {
	var start station
	path := m.extension.Install()
	if from != nil {
		start.Bundle, path = *from, m.extension.Walk(*from)
	}
	c := newCourse(V1, start, len(path.Hops))
	for _, hop := range path.Hops {
		c.add(describe(m.graph, c.last().Bundle, hop), station{Bundle: hop.To})
	}
	switch c.Outcome = path.Outcome; c.Outcome {
	case graph.Unresolvable:
		c.Reason, c.Fix = m.whyUnresolvable(path.End)
		_, picks := m.extension.Pick(path.End)
		c.edgeless = from != nil && !picks && len(m.extension.Pool()) > 0 && m.edgeless(path.End)
	case graph.Stuck:
		c.Reason, c.Fix = m.whyStuck(path.End)
		c.edgeless = m.edgeless(path.End)
	case graph.AtHead, graph.Loop:
		c.notes = m.passedOver(path.End)
	}
	m.noteTies(&c, start.Bundle)
	if missing, ok := m.missingChannel(); ok && c.Reason != missing {
		c.notes = append(c.notes, missing)
	}
	return c
}

func (m *v1) whyUnresolvable(end graph.Bundle) (reason, fix string) {
	pool := m.extension.Pool()
	if len(pool) == 0 {
		if reason, ok := m.missingChannel(); ok {
			return reason, ""
		} else if m.Version == "" {
			return "There is no bundle to choose from.", ""
		}
		return fmt.Sprintf("No bundle is in the version range %q.", m.Version), ""
	}
	pick, ok := graph.Hop{To: pool[0]}, true
	if end.Name != "" {
		pick, ok = m.extension.Pick(end)
	}
	if ok {
		return fmt.Sprintf("OLM v1 picks %s and refuses it, as %s. It tries no other.", pick.To.Name, strings.Join(pick.To.Refusals(), " and ")), ""
	}
	reason, fix = m.whyStuck(end)
	return reason + cmp.Or(m.elsewhere(end), " Nor is it among the bundles that the ClusterExtension admits."), fix
}

func (m *v1) whyStuck(end graph.Bundle) (reason, fix string) {
	var blocked []graph.Bundle
	for _, c := range m.chains() {
		for _, hop := range c.Declared(end) {
			if m.extension.Compare(hop.To, end) > 0 {
				blocked = append(blocked, hop.To)
			}
		}
	}
	reason = fmt.Sprintf("No newer entry replaces or skips %s, or holds its version in a skipRange.", end.Name)
	if len(blocked) > 0 {
		next := slices.MaxFunc(blocked, m.extension.Compare)
		reason = fmt.Sprintf("Its successor %s is deprecated, and OLM v1 prefers any bundle that is not, the installed one included.", next.Name)
		if !m.extension.Admits(next.Name) {
			reason = fmt.Sprintf("Its successor %s is outside the version range %q.", next.Name, m.Version)
		}
	}
	for _, b := range slices.Backward(m.extension.Pool()) {
		if b.Deprecated || m.extension.Compare(b, end) <= 0 || m.extension.Fate(b).Outcome != graph.AtHead {
			continue
		}
		for _, c := range m.chains() {
			if _, ok := c.Entry(b.Name); ok {
				return reason, m.addSkip(end, b, c.Name)
			}
		}
	}
	return reason, ""
}

// passedOver explains the newer bundles that a cluster at the end does not want.
func (m *v1) passedOver(end graph.Bundle) []string {
	var deprecated []string
	for _, b := range m.extension.Pool() {
		if m.extension.Compare(b, end) > 0 {
			deprecated = append(deprecated, b.Name)
		}
	}
	if len(deprecated) == 0 {
		return nil
	}
	return []string{"Newer, but passed over as deprecated: " + printable.List(deprecated) + "."}
}

// noteTies says where chance has a part in a course. Its start has no name before an
// install.
func (m *v1) noteTies(c *Course, start graph.Bundle) {
	origins := c.stations
	if start.Name == "" {
		origins = slices.Concat([]station{{}}, origins)
	}
	for _, from := range origins {
		rivals := m.extension.Rivals(from.Bundle)
		if len(rivals) == 0 {
			continue
		}
		usual := m.extension.Pool()[0]
		if from.Name != "" {
			pick, _ := m.extension.Pick(from.Bundle)
			usual = pick.To
		}
		names, hasRelease := []string{usual.Name}, usual.Version.Release != ""
		for _, b := range rivals {
			names, hasRelease = append(names, b.Name), hasRelease || b.Version.Release != ""
		}
		harm := "may take another"
		if usual.Name == c.last().Name {
			harm = "chooses anew at each reconcile, so the cluster can move to and fro between them"
		}
		note := fmt.Sprintf("%s tie under OLM v1, and their order in the catalog does not settle that. It usually takes %s, but %s.", printable.List(names), usual.Name, harm)
		if !slices.Contains(c.ties, note) {
			c.ties = append(c.ties, note)
		}
		if hasRelease && !m.ReleaseField {
			c.hints = []finding.Hint{{Text: "By default it does not read the release. See what the BundleReleaseSupport feature gate changes", Option: "release-field"}}
		}
	}
}

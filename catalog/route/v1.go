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
		c.notes, c.hints = m.passedOver(path.End)
	}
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
func (m *v1) passedOver(end graph.Bundle) (notes []string, hints []finding.Hint) {
	var deprecated, tied []string
	for _, b := range m.extension.Pool() {
		if order := m.extension.Compare(b, end); order > 0 {
			deprecated = append(deprecated, b.Name)
		} else if order == 0 && b.Version.Release != end.Version.Release {
			tied = append(tied, b.Name)
		}
	}
	if len(deprecated) > 0 {
		notes = append(notes, "Newer, but passed over as deprecated: "+printable.List(deprecated)+".")
	}
	if len(tied) > 0 {
		notes = append(notes, fmt.Sprintf("By default OLM v1 does not read the release, so %s ties with %s and the first in the catalog wins.",
			end.Name, printable.List(tied)))
		hints = append(hints, finding.Hint{Text: "See what the BundleReleaseSupport feature gate changes", Option: "release-field"})
	}
	return notes, hints
}

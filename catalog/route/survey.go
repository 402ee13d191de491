package route

import (
	"github.com/olmgraph/olmgraph/catalog"
)

// Survey says of the routes of a Map what only the package's files can tell, in the
// words of Ask. It keeps the objects that it decodes, and is not safe for concurrent use.
type Survey struct {
	subject subject
	routes  *Map
	bundles map[string]*catalog.Bundle
	judge   judge
}

// NewSurvey returns the survey of a package. The Map must be that of its graph.
func NewSurvey(p *catalog.Package, m *Map) *Survey {
	s := &Survey{subject: subject{Question{Package: p, OLM: V0}, m.graph}, routes: m}
	s.bundles, s.judge = s.subject.newJudge()
	return s
}

// Judge returns a hop of the Map with its Failures, given the name of the bundle that
// it leaves. It is false if there may be more, as some objects are only in images.
func (s *Survey) Judge(from string, hop Hop) (judged Hop, whole bool) {
	l := leg{&hop, s.bundles[from], s.bundles[hop.Bundle]}
	if l.to != nil {
		clear(s.judge.said) // a route may begin with any hop
		hop.Failures = s.judge.failuresOf(l)
	}
	return hop, !l.outOfReach()
}

// WayOut returns the fixes that would lead on from a dead end, in order, each as an
// instruction with no full stop. Any other channel has none.
func (s *Survey) WayOut(channel string) []string {
	newest, dead := s.routes.DeadEnd(channel)
	if !dead {
		return nil
	}
	head, _ := s.subject.graph.Chain(channel).Head()
	return s.subject.linksTo(s.routes, newest, head)
}

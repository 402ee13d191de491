package graph

import (
	"errors"
	"fmt"
)

// ErrLimit is wrapped by the error of a resolution that was given up. It says
// nothing about OLM, which has no such limits and may find a solution.
var ErrLimit = errors.New("olmgraph reached its limit")

// Resolution is NP-complete, so its search is bounded. A dead end is an option that was
// tried and taken back. The bound is on the Resolver, or a long chain of resolutions could
// each come close to it. Each resolution gives a few back, so that a hard namespace does
// not leave the easy ones undecided too.
const (
	maxDeadEnds           = 1_000_000
	deadEndsPerResolution = 1_000
)

var errDeadEnds = fmt.Errorf("%w of %d dead ends in the search for bundles that go together", ErrLimit, maxDeadEnds)

// interrupted returns the error of Interrupt, if there is one.
func (r *Resolver) interrupted() error {
	if r.Interrupt == nil {
		return nil
	}
	return r.Interrupt()
}

// mustStop returns why the search cannot go on, or nil.
func (s *search) mustStop() error {
	if s.deadEnds > maxDeadEnds {
		return errDeadEnds
	}
	return s.interrupted()
}

// watch notes a dependency whose predicates may give up. It returns the one of that text
// which the Resolver asks, so that there is only one to watch.
func (s *search) watch(need Dependency, dependent string) Dependency {
	if need.GaveUp == nil {
		return need
	}
	need = s.offerFor(need).need
	if !s.isWatched[need.Text] {
		s.isWatched[need.Text], s.watched = true, append(s.watched, watched{dependent, need.GaveUp})
	}
	return need
}

type watched struct {
	dependent string
	gaveUp    func() bool
}

// doubt returns why the result of a finished search cannot be relied on, or nil.
func (s *search) doubt() error {
	for _, w := range s.watched {
		if w.gaveUp() {
			return fmt.Errorf("%w on the cost of a CEL rule of %s", ErrLimit, w.dependent)
		}
	}
	return s.mustStop()
}

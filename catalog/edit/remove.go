package edit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// Remove withdraws a release. Its bundle and entries go, a newer entry takes
// over its edges, and the package gets a catalog.Withdrawal.
type Remove struct {
	// Bundle is a name or a version. Package may be empty if only one has it.
	Package, Bundle string
	Reason          string
	// AllowWaiting permits withdrawing a channel's head, whose clusters then
	// wait for the next Add. A channel that has no other entry goes until then.
	AllowWaiting bool
	// Unpublished cancels a bundle that never shipped: it undoes the Add, and
	// records nothing. See Options.Published.
	Unpublished bool
}

func (e Remove) change(_ context.Context, s *transaction) error {
	if e.Unpublished && e.Reason != "" {
		return errors.New("a bundle that never shipped leaves no record, so it takes no reason")
	}
	r, err := s.findBundle(e.Package, e.Bundle)
	if err != nil {
		return err
	}
	p := s.open(r.pkg)
	if e.Unpublished {
		s.cancel(p, r)
		return nil
	}
	var ifUnshipped []finding.Hint
	if !s.shipped(p.Name, r.Name) {
		ifUnshipped = []finding.Hint{{Text: "or, if it never shipped, cancel it", Option: "unpublished"}}
	}
	if r.record != nil || !s.leavesSome(p, 1, r.pkg.Bundle(r.Name).Pos, ifUnshipped...) {
		return nil
	}
	d := relink.Draft(p, s.linkOptions(p), 0)
	d.Withdraw(r.Name)
	relink.Store(p, d, []string{r.Name}, map[string]string{r.Name: e.Reason})

	after := p.Graph()
	for _, c := range r.pkg.Channels {
		i := slices.IndexFunc(c.Entries, func(e catalog.Entry) bool { return e.Name == r.Name })
		now := after.Chain(c.Name)
		if e.AllowWaiting || i < 0 || now != nil && now.Fate(r.Bundle).Outcome != graph.Stuck {
			continue
		}
		f := finding.Finding{
			Rule: "withdrawn-head", Position: c.Entries[i].Pos, Channel: c.Name, Bundle: r.Name,
			Message: fmt.Sprintf("%s is the head of channel %s, so its clusters would have nowhere to go", r.Name, c.Name),
			Detail:  "They would stay on it until a newer release is added.",
			Fix:     "add the release that mends it first",
			Hints:   append([]finding.Hint{{Text: "or let its clusters wait", Option: "allow-waiting"}}, ifUnshipped...),
		}
		if now == nil {
			f.Detail = "It is the only entry, so the channel would go too, and Subscriptions to it would fail to resolve until a newer release is added."
		}
		s.refuse(p, f)
	}
	return keepDefault(p, r.pkg, "")
}

// leavesSome refuses to drop every bundle of a package.
func (s *transaction) leavesSome(p *catalog.Package, dropped int, at finding.Position, hints ...finding.Hint) bool {
	if dropped < len(p.Graph().Bundles()) {
		return true
	}
	s.refuse(p, finding.Finding{
		Rule: "package-removed", Position: at, Message: fmt.Sprintf("package %s would have no bundle left", p.Name),
		Detail: "Every Subscription to it would fail to resolve.", Fix: "add a newer release first, or mark the package with olmgraph deprecate",
		Hints: hints,
	})
	return false
}

// keepDefault chooses another default channel if the edit has emptied it.
func keepDefault(p, was *catalog.Package, asked string) error {
	if asked == "" && was.Channel(was.DefaultChannel) == nil {
		return nil
	}
	return settleDefault(p, asked)
}

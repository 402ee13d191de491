package lint

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// keptChannels yields each channel as published and as it is now, if OLM v0
// can resolve both.
func (p *pass) keptChannels() iter.Seq2[*channel, *channel] {
	return func(yield func(was, now *channel) bool) {
		if p.published == nil {
			return
		}
		for _, c := range p.channels {
			was := p.published.named[c.Name]
			if was != nil && was.chain.Err() == nil && c.chain.Err() == nil && !yield(was, c) {
				return
			}
		}
	}
}

var bundleChanged = &check{
	rule: "bundle-changed",
	run: func(p *pass) {
		if p.published == nil {
			return
		}
		for name, b := range p.bundles {
			was := p.published.bundles[name]
			if was == nil {
				continue
			}
			changes := b.Changes(was)
			if len(changes) == 0 {
				continue
			}
			f := finding.Finding{
				Position: b.Pos, Bundle: name,
				Message: fmt.Sprintf("the content of %s has changed: it differs in %s", name, printable.List(changes)),
				Detail:  "OLM does not reinstall a bundle, so old and new clusters would run different things under one name.",
				Fix:     fmt.Sprintf("restore it, and publish the change as a new version that replaces %s", name),
			}
			if slices.Contains(changes, "image") {
				f.Position, f.Detail = cmp.Or(b.ImagePos, b.Pos), fmt.Sprintf("Its image was %s. %s", was.Image, f.Detail)
			}
			p.report(f)
		}
	},
}

var defaultChannelChanged = &check{
	rule: "default-channel-changed",
	run: func(p *pass) {
		if p.published == nil {
			return
		}
		was, now := p.published.pkg.DefaultChannel, p.pkg.DefaultChannel
		if was != now && p.published.named[was] != nil && p.named[now] != nil {
			p.report(finding.Finding{
				Position: cmp.Or(p.pkg.DefaultChannelPos, p.pkg.Pos), Channel: now,
				Message: fmt.Sprintf("the default channel changes from %s to %s", was, now),
				Detail:  "Subscriptions that name no channel, and dependencies that OLM installs, now prefer " + now + ".",
				Fix:     "if that is not meant, set defaultChannel to " + was,
			})
		}
	},
}

// lostSwitch is a channel's head that can no longer move on in another channel.
type lostSwitch struct {
	head     graph.Bundle
	from, to *channel
}

// lostSwitches returns, for each channel, the nearest newer channels that its
// published head could switch to and its head cannot.
func (p *pass) lostSwitches() []lostSwitch {
	var all []lostSwitch
	known := map[[2]string][]*channel{} // many channels may have the same heads
	for was, from := range p.keptChannels() {
		oldHead, _ := was.chain.Head()
		head, _ := from.chain.Head()
		heads := [2]string{oldHead.Name, head.Name}
		if _, again := known[heads]; !again {
			known[heads] = p.lostFrom(oldHead, head)
		}
		for _, to := range known[heads] {
			all = append(all, lostSwitch{head, from, to})
		}
	}
	return all
}

// lostFrom is lostSwitches for one channel's heads.
func (p *pass) lostFrom(oldHead, head graph.Bundle) (lost []*channel) {
	var nearest graph.Bundle
	seen := map[*channel]bool{nil: true}
	for _, near := range slices.Concat(p.graph.ChainsNear(head), p.published.graph.ChainsNear(oldHead)) {
		to := p.named[near.Name]
		if seen[to] {
			continue
		}
		seen[to] = true
		goal, ok := to.chain.Head()
		if !ok || goal.Version.Compare(head.Version) <= 0 || nearest.Name != "" && goal.Compare(nearest) > 0 {
			continue
		}
		_, leads := to.chain.Next(head)
		before := p.published.named[to.Name]
		// A member of the other channel that is stuck there is stranded.
		isLost := !leads && before != nil && before.chain.Fate(oldHead).Outcome == graph.AtHead &&
			before.byName[head.Name] == nil && to.byName[head.Name] == nil
		if (leads || isLost) && goal.Name != nearest.Name {
			nearest, lost = goal, nil
		}
		if isLost {
			lost = append(lost, to)
		}
	}
	return lost
}

var switchLost = &check{
	rule: "channel-switch-lost",
	run: func(p *pass) {
		for _, s := range p.lostSwitches() {
			oldHead, _ := p.published.named[s.from.Name].chain.Head()
			f := finding.Finding{
				Position: s.from.byName[s.head.Name].Pos, Channel: s.from.Name, Bundle: s.head.Name,
				Message: fmt.Sprintf("clusters on %s, the head of channel %s, cannot move on to channel %s", s.head.Name, s.from.Name, s.to.Name),
				Detail: fmt.Sprintf("Before this change, clusters on %s could switch to %s and upgrade. Nothing there has an edge from %s, so they would stay, with no error.",
					oldHead.Name, s.to.Name, s.head.Name),
			}
			if rescuer, ok := s.to.chain.Rescuer(s.head); ok {
				f.Fix = fmt.Sprintf("in channel %s, add %s to the skips of %s, or cover it with that entry's skipRange", s.to.Name, s.head.Name, rescuer.Name)
				f.Edits = edit(s.to.byName[rescuer.Name].Pos, finding.Add, string(graph.Skips), s.head.Name)
			}
			p.report(f)
		}
	},
}

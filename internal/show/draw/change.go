package draw

import (
	"slices"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/graph"
)

// channelChange is what a change does to one channel. The zero value is no change.
type channelChange struct {
	diff.Channel
	of *diff.Package
}

// channelChanges indexes a change, which may be nil, by channel.
func channelChanges(p *diff.Package) map[string]channelChange {
	if p == nil {
		return nil
	}
	changes := make(map[string]channelChange, len(p.Channels))
	for _, c := range p.Channels {
		changes[c.Name] = channelChange{c, p}
	}
	return changes
}

// departed returns the entries that the change removes, oldest first, as clusters run them.
func (c channelChange) departed() []graph.Bundle {
	bundles := make([]graph.Bundle, len(c.Entries.Removed))
	for i, name := range c.Entries.Removed {
		bundles[i] = c.of.Installed(name)
	}
	return bundles
}

// mark shows the change on the lane of its channel.
func (c channelChange) mark(l *lane) {
	if c.Change == diff.Added {
		l.tags = append(l.tags, "new")
	}
	for _, name := range c.Entries.Added {
		l.nodes[l.rows[name]].marks |= added
	}
	for _, name := range c.Entries.Changed {
		l.nodes[l.rows[name]].marks |= relinked
	}
	for i := range c.Moves {
		move := &c.Moves[i]
		for _, name := range move.From {
			if row, drawn := l.rows[name]; drawn {
				n := &l.nodes[row]
				n.before = &move.Old
				n.marks.set(newlyStranded, n.marks.has(stranded) && move.Old.Outcome == graph.AtHead)
			}
		}
	}
}

// removedLanes returns a lane for each channel that the change removes.
func removedLanes(o Options) []*lane {
	if o.Change == nil {
		return nil
	}
	var lanes []*lane
	for _, c := range o.Change.Channels {
		if c.Change != diff.Removed || !o.draws(c.Name) {
			continue
		}
		l := &lane{name: shown(c.Name), channel: c.Name, tags: []string{"removed"}, problem: "OLM cannot resolve it: this change removes the channel"}
		change := channelChange{c, o.Change}
		for _, b := range slices.Backward(change.departed()) {
			l.addUnresolvable(b, removed)
		}
		change.mark(l)
		lanes = append(lanes, l)
	}
	return lanes
}

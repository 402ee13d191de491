package relink

import (
	"encoding/json"
	"slices"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/graph"
)

// recordWithdrawals adds the records that p lacks, and brings the edges that wait
// in the others up to date.
func recordWithdrawals(p *catalog.Package, withdrawn []graph.Release, reasons map[string]string) {
	var places []int // of each record among the properties
	for i, prop := range p.Properties {
		if prop.Type == catalog.TypeWithdrawn {
			places = append(places, i)
		}
	}
	records, index := p.Withdrawals(), map[string]int{}
	for i, w := range slices.Backward(records) {
		index[w.Name] = i
	}
	for _, r := range withdrawn {
		i, known := index[r.Name]
		if !known {
			p.Properties = append(p.Properties, catalog.Withdrawal{
				Name: r.Name, Version: r.Version.Semver.String(), Release: r.Version.Release, Channels: r.Channels,
				Reason: reasons[r.Name], Skips: r.Skips, SkipRange: r.SkipRange,
			}.Property())
		} else if w := records[i]; !slices.Equal(w.Skips, r.Skips) || w.SkipRange != r.SkipRange {
			w.Skips, w.SkipRange = r.Skips, r.SkipRange
			p.Properties[places[i]] = w.Property()
		}
	}
}

// MarkPruned records that p is pruned below a version, unless it says as much.
func MarkPruned(p *catalog.Package, below graph.Version) {
	if had, ok := p.PrunedBelow(); ok && had.Compare(below) >= 0 {
		return
	}
	if i := slices.IndexFunc(p.Properties, func(p catalog.Property) bool { return p.Type == catalog.TypePruned }); i >= 0 {
		p.Properties[i] = catalog.Pruned(below)
	} else {
		p.Properties = append(p.Properties, catalog.Pruned(below))
	}
}

// Deprecate adds a deprecation, or gives the one that is there a new message.
func Deprecate(p *catalog.Package, d catalog.Deprecation) {
	i := slices.IndexFunc(p.Deprecations, func(old catalog.Deprecation) bool { return old.Schema == d.Schema && old.Name == d.Name })
	if i < 0 {
		p.Deprecations = append(p.Deprecations, d)
	} else {
		p.Deprecations[i].Message = d.Message
	}
}

// KeepRecords gives p the records of withdrawals and prunes that was has and it lacks.
func KeepRecords(p, was *catalog.Package) {
	p.Properties = slices.Clone(p.Properties)
	own := p.Withdrawals()
	for _, record := range was.Properties {
		var w catalog.Withdrawal
		switch record.Type {
		case catalog.TypePruned:
			if _, pruned := p.PrunedBelow(); !pruned {
				p.Properties = append(p.Properties, record)
			}
		case catalog.TypeWithdrawn:
			_ = json.Unmarshal(record.Value, &w) // lint reports a malformed record
			if !slices.ContainsFunc(own, func(other catalog.Withdrawal) bool { return other.Name == w.Name }) {
				p.Properties = append(p.Properties, record)
			}
		}
	}
}

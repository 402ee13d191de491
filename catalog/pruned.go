package catalog

import (
	"encoding/json"

	"github.com/olmgraph/olmgraph/graph"
)

// TypePruned is the type of the olm.package property which records that the
// releases below a version were dropped, and are not to come back.
const TypePruned = "olmgraph.pruned"

type pruned struct {
	Below   string `json:"below"`
	Release string `json:"release,omitempty"`
}

// Pruned returns the record of a prune.
func Pruned(below graph.Version) Property {
	value, _ := json.Marshal(pruned{below.Semver.String(), below.Release}) // strings cannot fail
	return Property{Type: TypePruned, Value: value}
}

// PrunedBelow returns the highest version below which the package is pruned.
func (p *Package) PrunedBelow() (below graph.Version, ok bool) {
	for _, property := range p.Properties {
		var record pruned
		if property.Type != TypePruned || json.Unmarshal(property.Value, &record) != nil {
			continue
		}
		if v, err := graph.ParseVersion(record.Below, record.Release); err == nil && (!ok || v.Compare(below) > 0) {
			below, ok = v, true
		}
	}
	return below, ok
}

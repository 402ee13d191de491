package catalog

import (
	"encoding/json"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// TypeWithdrawn is the type of the olm.package property that records a
// Withdrawal. A package has one for each release withdrawn.
const TypeWithdrawn = "olmgraph.withdrawn"

// Withdrawal is a release that was published and then taken out. Clusters may
// still run it.
type Withdrawal struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Release string `json:"release,omitempty"`
	// Channels are those that listed it.
	Channels []string `json:"channels"`
	Reason   string   `json:"reason,omitempty"`
	// Skips and SkipRange are edges of its entries that no entry could take
	// over. They go to its successor when there is one.
	Skips     []string `json:"skips,omitempty"`
	SkipRange string   `json:"skipRange,omitempty"`

	// Pos is the position of the property.
	Pos finding.Position `json:"-"`
}

// Bundle returns the release as the upgrade rules know it.
func (w Withdrawal) Bundle() (graph.Bundle, error) {
	v, err := graph.ParseVersion(w.Version, w.Release)
	return graph.Bundle{Name: w.Name, Version: v}, err
}

// Property returns the record of the withdrawal.
func (w Withdrawal) Property() Property {
	w.Channels = append([]string{}, w.Channels...)
	value, _ := json.Marshal(w) // strings cannot fail
	return Property{Type: TypeWithdrawn, Value: value, Pos: w.Pos}
}

// Withdrawals returns the package's records in the order written. Of one that
// is malformed it gives what can be read; package lint reports those.
func (p *Package) Withdrawals() []Withdrawal {
	var all []Withdrawal
	for _, property := range p.Properties {
		if property.Type == TypeWithdrawn {
			w := Withdrawal{Pos: property.Pos}
			_ = json.Unmarshal(property.Value, &w)
			all = append(all, w)
		}
	}
	return all
}

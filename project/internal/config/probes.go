package config

import (
	"github.com/olmgraph/olmgraph/internal/yamldoc"
	"github.com/olmgraph/olmgraph/status"
)

// StatusSettings are the keys that status reads.
type StatusSettings struct {
	// ProbeNodes are as written, and Probes what they mean.
	ProbeNodes []yamldoc.Node `json:"probes"`
	Probes     []status.Probe `json:"-"`
}

// probe is one item of probes. Values are nodes so that True stays the text
// "True", which is what a condition holds.
type probe struct {
	Group     string         `json:"group"`
	Kind      string         `json:"kind"`
	Name      string         `json:"name"`
	Namespace string         `json:"namespace"`
	Selector  string         `json:"selector"`
	Package   string         `json:"package"`
	Path      string         `json:"path"`
	Condition string         `json:"condition"`
	Ready     yamldoc.Node   `json:"ready"`
	Failed    []yamldoc.Node `json:"failed"`
}

func (s *StatusSettings) checkStatus(c *checker) {
	for _, node := range s.ProbeNodes {
		before := len(c.findings)
		var written probe
		c.decode(node, &written)
		p := status.Probe{
			Group: written.Group, Kind: written.Kind, Name: written.Name, Namespace: written.Namespace,
			Selector: written.Selector, Package: written.Package, Path: written.Path, Condition: written.Condition,
			Ready: c.probeValue(written.Ready),
		}
		for _, value := range written.Failed {
			p.Failed = append(p.Failed, c.probeValue(value))
		}
		if err := p.Validate(); err != nil && len(c.findings) == before {
			c.fail(node, "in this probe, "+err.Error(), "complete the probe, or delete it")
		}
		s.Probes = append(s.Probes, p)
	}
}

func (c *checker) probeValue(n yamldoc.Node) string {
	if n.Kind() == yamldoc.Map || n.Kind() == yamldoc.List {
		c.fail(n, "a probe compares with text, a number or a boolean, not "+n.Kind().String(), "write the one value that the field should have")
	}
	return n.Text()
}

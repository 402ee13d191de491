package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// planAbsent plans the record of a withdrawn release that no source has. What the
// options do not say of its name and channels is taken from the nearest release.
func (r *Result) planAbsent(p *plan, sources []graph.Release, w catalog.Withdrawal) {
	f := finding.Finding{
		Rule: "invalid-config", Severity: finding.Error, Position: w.Pos,
		Message: fmt.Sprintf("the withdrawn %q is in no source, and its version is unknown", w.Name), Fix: "correct the name, or give its version",
	}
	v, err := graph.ParseVersion(strings.TrimPrefix(w.Name, "v"), "")
	byVersion := err == nil
	if named, ok := graph.VersionInName(w.Name); w.Version != "" {
		v, err = graph.ParseVersion(w.Version, w.Release)
	} else if ok {
		v, err = named, nil
	}
	if err != nil {
		r.add(f)
		return
	}
	at, _ := slices.BinarySearchFunc(sources, v, func(r graph.Release, v graph.Version) int { return r.Version.Compare(v) })
	near := sources[max(at-1, 0)]
	if at < len(sources) && (near.Version.Semver.Major != v.Semver.Major || near.Version.Semver.Minor != v.Semver.Minor) {
		near = sources[at]
	}
	if byVersion {
		w.Name = strings.Replace(near.Name, near.Version.String(), v.String(), 1)
	}
	if w.Name == near.Name {
		f.Message, f.Fix = fmt.Sprintf("the withdrawn %s is in no source, and its name is unknown", v), "give the bundle's name"
		r.add(f)
		return
	}
	w.Version, w.Release = v.Semver.String(), v.Release
	if len(w.Channels) == 0 {
		w.Channels = p.options.channelsOf(graph.Release{Bundle: graph.Bundle{Name: w.Name, Version: v}, Channels: near.Channels})
		if !slices.Contains(r.gone, w.Name) {
			f.Severity, f.Fix = finding.Warning, "correct the name, or give its channels"
			f.Message = fmt.Sprintf("the withdrawn %s is in no source; taking its channels to be %s", w.Name, strings.Join(w.Channels, ", "))
			r.add(f)
		}
	}
	p.absent = append(p.absent, w)
}

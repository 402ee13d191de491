package build

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
)

// chooseDefaultChannel sets and returns the default channel: that of the
// options; else that of the existing package, unless the newest bundle is new;
// else that of the newest bundle which names one; else the best guess, which it
// reports.
func (r *Result) chooseDefaultChannel(g *graph.Graph, o Options) *graph.Chain {
	if len(g.Chains()) == 0 {
		return nil
	}
	if newest, _ := g.Newest(); o.DefaultChannel != nil {
		r.Package.DefaultChannel = o.DefaultChannel.For(newest.Version)
		return g.Chain(r.Package.DefaultChannel)
	}
	if was, last := r.existing(), r.Bundles[len(r.Bundles)-1]; was != nil && g.Chain(was.DefaultChannel) != nil &&
		(was.Bundle(last.Name) != nil || last.DefaultChannel == "") {
		r.Package.DefaultChannel = was.DefaultChannel
		return g.Chain(was.DefaultChannel)
	}
	guess := relink.LikelyDefault(g)
	f := finding.Finding{
		Rule: "default-channel-guessed", Severity: finding.Note, Position: r.Bundles[len(r.Bundles)-1].Pos.Channels, Channel: guess.Name,
		Message: fmt.Sprintf("no bundle of %s names a default channel; using %s", r.Name, guess.Name),
		Fix:     "set the annotation operators.operatorframework.io.bundle.channel.default.v1 in the next release",
	}
	for _, b := range slices.Backward(r.Bundles) {
		if b.DefaultChannel == "" {
			continue
		}
		if chain := g.Chain(b.DefaultChannel); chain != nil {
			r.Package.DefaultChannel, r.Package.DefaultChannelPos = chain.Name, b.Pos.DefaultChannel
			return chain
		}
		f.Severity, f.Position, f.Bundle = finding.Warning, b.Pos.DefaultChannel, b.Name
		f.Message = fmt.Sprintf("%s names the default channel %s, which no bundle is in; using %s", b.Name, b.DefaultChannel, guess.Name)
		break
	}
	r.add(f)
	r.Package.DefaultChannel = guess.Name
	return guess
}

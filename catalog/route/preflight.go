package route

import (
	"context"
	"fmt"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/kube/crdsafety"
)

// preflight adds what OLM v1's CRD preflight refuses to the Failures of the answer's
// hops. The caller must look at the error of ctx.
func (s subject) preflight(ctx context.Context, a *Answer, legs []leg) {
	var judge crdsafety.Preflight
	histories := map[*catalog.Bundle]crdsafety.History{}
	for _, l := range legs {
		if l.from == nil || l.to == nil || ctx.Err() != nil {
			continue
		}
		refusals, history, err := judge.Hop(crdsafety.Read(&judge, l.from.Manifests()), crdsafety.Read(&judge, l.to.Manifests()), histories[l.from])
		if err != nil {
			a.Notes = append(a.Notes, fmt.Sprintf("The CRD preflight was not run in full on the hop to %s: %v.", l.to.Name, err))
		}
		histories[l.to] = history
		for _, r := range refusals {
			f := r.Finding(l.from.Name, l.to.Name)
			f.Package, f.Channel, f.Position = s.Package.Name, l.Channel, l.to.Pos
			l.Failures = append(l.Failures, f)
		}
	}
}

package graph

import (
	"context"
	"errors"
	"fmt"
	"testing"
)

type providing struct {
	facts
	api API
}

func (p providing) APIs() []API { return []API{p.api} }

// crowded returns packages of which each needs the next, and has a release for each of
// one API fewer than there are packages. So the first cannot be installed.
func crowded(packages int) Source {
	var s Source
	for i := range packages {
		p, next := Package{Name: fmt.Sprint("p", i), Channels: []Channel{{Name: "stable"}}}, fmt.Sprint("p", (i+1)%packages)
		isNext := func(o Operator) bool { return o.Package == next }
		for j := range packages - 1 {
			name := fmt.Sprint(p.Name, ".", j)
			needs := facts{needs: []Dependency{{Text: next, Package: next, MetBy: isNext, MetByAnyVersion: isNext}}}
			p.Bundles = append(p.Bundles, Bundle{Name: name, Content: providing{needs, API{Kind: fmt.Sprint(j)}}})
			p.Channels[0].Entries = append(p.Channels[0].Entries, Entry{Name: name, Replaces: fmt.Sprint(p.Name, ".", j-1)})
		}
		s.Packages = append(s.Packages, New(p))
	}
	return s
}

func subscribedTo(pkg string) Namespace {
	return Namespace{Subscriptions: []Subscription{{Package: pkg}}}
}

func TestInterruptEndsASearch(t *testing.T) {
	r, asked := NewResolver(crowded(13)), 0
	r.Interrupt = func() error {
		if asked++; asked > 1000 {
			return context.Canceled
		}
		return nil
	}
	if f := r.Forecast(subscribedTo("p0")); !errors.Is(f.Err, context.Canceled) || f.Fates[0].Outcome != Undecided || asked > 1010 {
		t.Errorf("got %v and the outcome %s, after asking %d times", f.Err, f.Fates[0].Outcome, asked)
	}
}

func TestAHardNamespaceLeavesRoomForEasyOnes(t *testing.T) {
	r := NewResolver(crowded(13), Source{Name: "easy", Packages: []*Graph{New(Package{
		Name: "easy", Bundles: []Bundle{{Name: "old"}, {Name: "new", Prohibited: true}},
		Channels: []Channel{{"stable", []Entry{{Name: "old"}, {Name: "new", Replaces: "old"}}}},
	})}})
	r.deadEnds = maxDeadEnds - 10*deadEndsPerResolution
	if _, err := r.Resolve(subscribedTo("p0")); !errors.Is(err, ErrLimit) {
		t.Errorf("the hard namespace gave %v", err)
	}
	if round, err := r.Resolve(Namespace{Subscriptions: []Subscription{{Source: "easy", Package: "easy"}}}); err != nil || round.Steps[0].To.Name != "old" {
		t.Errorf("the easy one gave %v, %v", round.Steps, err)
	}
}

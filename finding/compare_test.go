package finding_test

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/finding"
)

// fault returns one finding, with a change.
func fault(change func(*finding.Finding)) finding.Finding {
	f := finding.Finding{
		Rule: "cycle", Severity: finding.Warning, Message: "m", Package: "w", Channel: "s", Bundle: "w.v1",
		Position: finding.Position{File: "a", Line: 1, Column: 1},
	}
	change(&f)
	return f
}

func TestRepeatsAndOldFaults(t *testing.T) {
	base := fault(func(*finding.Finding) {})
	for name, c := range map[string]struct {
		change      func(*finding.Finding)
		repeat, old bool
	}{
		"same":     {func(*finding.Finding) {}, true, true},
		"advice":   {func(f *finding.Finding) { f.Detail, f.Fix = "d", "f" }, true, true},
		"file":     {func(f *finding.Finding) { f.File = "b" }, false, true},
		"line":     {func(f *finding.Finding) { f.Line = 2 }, false, true},
		"column":   {func(f *finding.Finding) { f.Column = 2 }, false, true},
		"channel":  {func(f *finding.Finding) { f.Channel = "fast" }, true, false},
		"bundle":   {func(f *finding.Finding) { f.Bundle = "w.v2" }, true, false},
		"package":  {func(f *finding.Finding) { f.Package = "db" }, false, false},
		"rule":     {func(f *finding.Finding) { f.Rule = "syntax" }, false, false},
		"message":  {func(f *finding.Finding) { f.Message = "n" }, false, false},
		"severity": {func(f *finding.Finding) { f.Severity = finding.Error }, false, false},
	} {
		other := []finding.Finding{fault(c.change)}
		if got := len(finding.Distinct([]finding.Finding{base, other[0]})) == 1; got != c.repeat {
			t.Errorf("%s: it is a repeat: %t, want %t", name, got, c.repeat)
		}
		finding.MarkPreexisting(other, []finding.Finding{base})
		if other[0].Preexisting != c.old {
			t.Errorf("%s: it is pre-existing: %t, want %t", name, other[0].Preexisting, c.old)
		}
	}
}

func TestSeenSpansBatches(t *testing.T) {
	at := func(lines ...int) (all []finding.Finding) {
		for _, line := range lines {
			all = append(all, fault(func(f *finding.Finding) { f.Line = line }))
		}
		return all
	}
	var seen finding.Seen
	batch := at(3, 3, 1)
	got := slices.Concat(seen.Fresh(batch), seen.Fresh(at(1, 2, 3)))
	if diff := cmp.Diff(at(3, 1, 2), got) + cmp.Diff(at(3, 3, 1), batch); diff != "" {
		t.Error(diff)
	}
}

func TestOldFaultsAreCounted(t *testing.T) {
	stranded := func(message string) finding.Finding {
		return fault(func(f *finding.Finding) { f.Rule, f.Message = "stranded", message })
	}
	now := []finding.Finding{stranded("stops at 2"), stranded("stops at 2")}
	for range 2 {
		finding.MarkPreexisting(now, []finding.Finding{stranded("never upgrades")})
		if !now[0].Preexisting || now[1].Preexisting {
			t.Errorf("want only the first marked, though its route has changed: %+v", now)
		}
	}
}

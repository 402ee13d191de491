package finding

import "slices"

// Distinct returns the findings without repeats, in their order. A finding
// repeats an earlier one if it says the same, as gravely, about the same place:
// a fault in a CSV, for one, recurs in each catalog that has the bundle.
func Distinct(findings []Finding) []Finding { return new(Seen).Fresh(findings) }

// Seen is Distinct for findings that come in batches. The zero Seen is ready.
type Seen struct{ causes map[cause]bool }

type cause struct {
	file, pkg, rule, message string
	line, column             int
	severity                 Severity
}

// Fresh returns the findings that repeat none before them, in this call or an
// earlier one.
func (s *Seen) Fresh(findings []Finding) []Finding {
	if s.causes == nil {
		s.causes = map[cause]bool{}
	}
	var fresh []Finding
	for _, f := range findings {
		c := cause{file: f.File, line: f.Line, column: f.Column, pkg: f.Package, rule: f.Rule, message: f.Message, severity: f.Severity}
		if !s.causes[c] {
			s.causes[c] = true
			fresh = append(fresh, f)
		}
	}
	return fresh
}

// MarkPreexisting sets Preexisting on the findings that the baseline has too,
// wherever it has them. A fault is marked only as often as the baseline has it.
// Both must come from the same settings, as the severity is compared too.
func MarkPreexisting(findings, baseline []Finding) {
	had := make(map[Key]int, len(baseline))
	for i := range baseline {
		had[baseline[i].Key()]++
	}
	for i := range findings {
		if key := findings[i].Key(); had[key] > 0 {
			had[key]--
			findings[i].Preexisting = true
		}
	}
}

// Merge returns the findings with each fault that several targets share once: where
// the first of them has it, with all their names. Findings that name no target stay.
func Merge(findings []Finding) []Finding {
	var merged []Finding
	places := map[Key][]int{}
	for _, f := range findings {
		same := places[f.Key()]
		// A target that has a fault twice has two findings.
		at := slices.IndexFunc(same, func(i int) bool { return len(f.Targets) > 0 && !slices.Contains(merged[i].Targets, f.Targets[0]) })
		if at >= 0 {
			merged[same[at]].Targets = slices.Concat(merged[same[at]].Targets, f.Targets)
			continue
		}
		if len(f.Targets) > 0 {
			places[f.Key()] = append(same, len(merged))
		}
		merged = append(merged, f)
	}
	return merged
}

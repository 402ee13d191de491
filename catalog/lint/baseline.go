package lint

import "github.com/olmgraph/olmgraph/finding"

// identity is what makes two findings the same fault, wherever it is written.
type identity struct {
	rule, pkg, channel, bundle, message string
	severity                            finding.Severity
}

func identify(f *finding.Finding) identity {
	id := identity{f.Rule, f.Package, f.Channel, f.Bundle, f.Message, f.Severity}
	// There is one of these for a channel and bundle, however its route changes.
	if f.Rule == "stranded" || f.Rule == "downgrade" {
		id.message = ""
	}
	return id
}

// markPreexisting marks as many of each fault as there were before.
func markPreexisting(results, before []result) {
	had := make(map[identity]int, len(before))
	for i := range before {
		had[identify(&before[i].Finding)]++
	}
	for i := range results {
		if id := identify(&results[i].Finding); had[id] > 0 {
			had[id]--
			results[i].Preexisting = true
		}
	}
}

// excused returns the finding as it is reported: one that is already published
// says so, and fails no run unless opm refuses it.
func (r *result) excused() finding.Finding {
	f := r.Finding
	if f.Preexisting {
		f.Message += " (pre-existing " + string(f.Severity) + ")"
		if !r.refused {
			f.Severity = finding.Note
		}
	}
	return f
}

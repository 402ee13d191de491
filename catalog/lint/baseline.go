package lint

import "github.com/olmgraph/olmgraph/finding"

// markPreexisting marks as many of each fault as there were before.
func markPreexisting(results, before []finding.Finding) {
	had := make(map[finding.Key]int, len(before))
	for i := range before {
		had[before[i].Key()]++
	}
	for i := range results {
		if key := results[i].Key(); had[key] > 0 {
			had[key]--
			results[i].Preexisting = true
		}
	}
}

package printable

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the candidate of which typed is most likely a misspelling.
// It is false if none is near, or two are equally near.
func Closest(typed string, candidates []string) (string, bool) {
	best, tied := "", false
	least := min(len(typed)/3, 3) + 1
	for _, c := range candidates {
		if max(len(c)-len(typed), len(typed)-len(c)) > least {
			continue
		}
		switch d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(c)); {
		case d < least || d == least && best == "":
			best, least, tied = c, d, false
		case d == least && c != best:
			tied = true
		}
	}
	return best, best != "" && !tied && least < len(typed)
}

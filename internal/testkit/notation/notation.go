package notation

import (
	"context"
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
)

// Expand turns a short notation into channels of package w. Channels are
// separated by line breaks, entries by commas and keys by semicolons:
//
//	stable: 1.0.0, 1.1.0; replaces: @1.0.0; skipRange: '<1.1.0'
//
// An entry that begins with a digit is a version, and @ stands for "w.v". All
// from the first line of --- on is kept as it is.
func Expand(text string) string {
	channels, rest, more := strings.Cut(text, "\n---")
	var b strings.Builder
	for line := range strings.Lines(channels) {
		name, entries, ok := strings.Cut(strings.TrimSpace(line), ": ")
		if !ok {
			continue
		}
		fmt.Fprintf(&b, "---\nschema: olm.channel\npackage: w\nname: %s\nentries:\n", name)
		for entry := range strings.SplitSeq(entries, ", ") {
			if entry[0] >= '0' && entry[0] <= '9' {
				entry = "@" + entry
			}
			fmt.Fprintf(&b, "  - name: %s\n", spell.Replace(entry))
		}
	}
	if more {
		b.WriteString("---" + rest + "\n")
	}
	return b.String()
}

// Files returns a whole catalog for the notation of Expand.
func Files(ctx context.Context, text string) ([]catalog.File, error) {
	given := catalog.File{Name: "given.yaml", Data: []byte(Expand(text))}
	rest, err := Rest(ctx, given)
	if len(rest) == 0 {
		return []catalog.File{given}, err
	}
	return []catalog.File{given, {Name: "rest.yaml", Data: rest}}, err
}

var spell = strings.NewReplacer("@", "w.v", "; ", "\n    ")

package main

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// summarize prints a built package's channels, oldest head first, and then
// what became of it.
func summarize(w io.Writer, r *source.Built, outcome string) {
	g := r.Package.Graph()
	mode := cmp.Or(r.Schema, string(r.Mode))
	if file := cmp.Or(r.Template, r.ModeFile); file != "" {
		mode += " (from " + file + ")"
	}
	say(w, "%s: %s in %s, linked by %s", r.Name, printable.Count(len(g.Bundles()), "bundle"), printable.Count(len(g.Chains()), "channel"), mode)

	chains := slices.SortedStableFunc(slices.Values(g.Chains()), func(a, b *graph.Chain) int {
		headA, _ := a.Head()
		headB, _ := b.Head()
		return headA.Compare(headB)
	})
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, c := range chains {
		head, _ := c.Head()
		cells := []string{"  " + c.Name, printable.Count(len(c.Entries()), "entry"), "head " + head.Version.String()}
		var notes, onward []string
		if c.Name == g.DefaultChannel {
			notes = append(notes, "default")
		}
		for _, b := range r.Bridges {
			if b.From.Channel == c.Name && !slices.Contains(onward, b.To.Channel) {
				onward = append(onward, b.To.Channel)
			}
		}
		if len(onward) > 0 {
			notes = append(notes, "bridged to "+printable.List(onward))
		}
		if len(notes) > 0 {
			cells = append(cells, strings.Join(notes, ", "))
		}
		for i := range cells {
			cells[i] = printable.Line(cells[i])
		}
		_, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n") // buffered until Flush
	}
	_ = table.Flush() // a summary that cannot be shown does not undo the build
	if len(r.Bridges) > 0 {
		say(w, "  To move on over a bridge, change the Subscription's channel. A Subscription with no channel moves on by itself.")
	}
	if outcome != "" {
		say(w, "  %s", outcome)
	}
}

// showOrigins says where a template's bundles came from.
func showOrigins(w io.Writer, origins []source.Origin) {
	var parts []string
	for _, origin := range origins {
		parts = append(parts, printable.Count(origin.Bundles, "bundle")+" from "+origin.Name)
	}
	if len(parts) > 0 {
		say(w, "Took %s.", printable.List(parts))
	}
}

package report

import (
	"bufio"
	"fmt"
	"io"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// Images prints the images that a change adds, each after "+ ", and then those
// that nothing needs any more, each after "- ". The format is text, json or markdown.
func Images(w io.Writer, images diff.Names, format string) error {
	var lines []string
	for _, image := range images.Added {
		lines = append(lines, "+ "+printable.Line(image))
	}
	for _, image := range images.Removed {
		lines = append(lines, "- "+printable.Line(image))
	}
	out := bufio.NewWriter(w)
	switch format {
	case "json":
		return JSON(w, struct {
			Added   []string `json:"added"`
			Removed []string `json:"removed"`
		}{append([]string{}, images.Added...), append([]string{}, images.Removed...)})
	case "markdown":
		fmt.Fprintf(out, "## Images\n\n%d added, and %d that nothing needs any more.\n", len(images.Added), len(images.Removed))
		if len(lines) > 0 {
			fmt.Fprint(out, "\n", block("diff", roomForImpact, len(lines), func(i int) string { return lines[i] }))
		}
	default:
		for _, line := range lines {
			fmt.Fprintln(out, line)
		}
	}
	return out.Flush()
}

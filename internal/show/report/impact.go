package report

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/diff"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

// ImpactText prints an outline of each package that changes, and a summary.
func ImpactText(w io.Writer, change diff.Impact, color bool) error {
	out := bufio.NewWriter(w)
	for _, p := range change.Packages {
		fmt.Fprintln(out, Bold.Paint(color, printable.Line(p.Title())))
		for _, line := range p.Outline() {
			text := printable.Line(line.Text)
			switch line.Tone {
			case diff.Unattended:
				text = Yellow.Paint(color, text)
			case diff.Harmful:
				text = Red.Paint(color, text)
			case diff.Plain:
			}
			fmt.Fprintln(out, strings.Repeat("  ", line.Depth+1)+text)
		}
	}
	fmt.Fprintln(out, change.Summary())
	return out.Flush()
}

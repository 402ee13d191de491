package build

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// chooseMode settles the mode: the one asked for, else the updateGraph of
// a ci.yaml beside the bundles, else semver.
func (r *Result) chooseMode(asked graph.Mode) {
	if asked != "" {
		r.Mode = asked
		return
	}
	r.Mode = graph.Semver
	for _, b := range slices.Backward(r.Bundles) {
		if b.Image != "" {
			continue
		}
		path, data, err := b.ReadBeside("ci.yaml")
		if err == nil {
			r.readMode(yamldoc.New(path, data))
			return
		}
		if !errors.Is(err, fs.ErrNotExist) {
			r.add(yamldoc.Unreadable(path, err))
			return
		}
	}
}

func (r *Result) readMode(file *yamldoc.File) {
	for root, err := range file.Roots() {
		if err != nil {
			r.add(err.Finding())
		}
		value := root.Get("updateGraph")
		if value.Kind() <= yamldoc.Null {
			continue
		}
		if mode := graph.Mode(strings.TrimSuffix(value.Text(), "-mode")); slices.Contains(graph.Modes(), mode) {
			r.Mode, r.ModeFile = mode, file.Name
			continue
		}
		r.add(finding.Finding{
			Rule: "invalid-config", Severity: finding.Error, Position: value.Pos(),
			Message: fmt.Sprintf("updateGraph %q is not a known mode", value.Text()),
			Fix:     "write replaces-mode or semver-mode",
			Hints:   []finding.Hint{{Text: "or choose the mode", Option: "mode"}},
		})
	}
}

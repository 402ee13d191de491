package build

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/internal/relink"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// chooseMode settles the mode: the one asked for, else the updateGraph of
// a ci.yaml or ci.yml beside the bundles, else semver.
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
		if errors.Is(err, fs.ErrNotExist) {
			path, data, err = b.ReadBeside("ci.yml")
		}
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
	ownCatalogs := false
	for root, err := range file.Roots() {
		if err != nil {
			r.add(err.Finding())
		}
		// The pipeline links nothing for an operator that keeps its own catalogs.
		ownCatalogs = ownCatalogs || root.Get("fbc", "enabled").Text() == "true"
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
	if r.ModeFile == "" && !ownCatalogs && !r.Failed() {
		r.add(r.modeAssumed(file.Name))
	}
}

// modeAssumed says that Red Hat's pipeline takes another mode for a file that names
// none. Following it would relink the catalogs that have been built by version. It is
// a warning if the two modes give other channels.
func (r *Result) modeAssumed(file string) finding.Finding {
	f := finding.Finding{
		Rule: "mode-assumed", Severity: finding.Note, Position: finding.Position{File: file},
		Message: "this file has no updateGraph, so olmgraph links by version, but Red Hat's pipeline takes replaces-mode",
		Fix:     `add the line "updateGraph: semver-mode" to have both link by version, or "updateGraph: replaces-mode" to have both follow the CSVs`,
	}
	releases := make([]graph.Release, len(r.Bundles))
	for i, b := range r.Bundles {
		releases[i] = b.Release
	}
	// Linking fails only for a repeated name, which is reported later.
	ours, _ := graph.Link(releases, graph.LinkOptions{Mode: graph.Semver, NoBridges: true})
	theirs, _ := graph.Link(releases, graph.LinkOptions{Mode: graph.Declared})
	for i, c := range ours.Channels {
		if !slices.EqualFunc(c.Entries, theirs.Channels[i].Entries, func(a, b graph.Entry) bool { return a.Name == b.Name && relink.SameEdges(a, b) }) {
			f.Severity, f.Detail = finding.Warning, fmt.Sprintf("The pipeline would publish channel %s with other entries or edges.", c.Name)
			break
		}
	}
	return f
}

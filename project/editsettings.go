package project

import (
	"context"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/catalog/build"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// This file reads and writes the settings that an edit changes.

// reload takes those settings from the file again, as an edit that held the lock
// before this one may have changed them.
func (s *editor) reload(context.Context) error {
	if s.Path == "" || len(s.Project.Targets) == 0 {
		return nil
	}
	fresh, findings, err := Load(s.Path)
	if err != nil {
		return err
	}
	s.Findings = findings
	s.Project.Targets = slices.Clone(s.Project.Targets)
	for i := range s.Project.Targets {
		t := &s.Project.Targets[i]
		if j := slices.IndexFunc(fresh.Targets, func(other Target) bool { return other.Name == t.Name }); j >= 0 {
			now := fresh.Targets[j]
			t.Without, t.PruneBelow, t.PruneAddsEdges, t.Pos = now.Without, now.PruneBelow, now.PruneAddsEdges, now.Pos
		}
	}
	return nil
}

// saveSettings adds the settings to the files, if a target's have changed.
func (s *editor) saveSettings(context.Context) error {
	changed := slices.DeleteFunc(slices.Clone(s.all), func(t *editedTarget) bool {
		return slices.Equal(t.Without, t.written.Without) && t.PruneBelow == t.written.PruneBelow
	})
	if len(changed) == 0 {
		return nil
	}
	if s.Path == "" {
		return fmt.Errorf("the settings of target %s must change too, and they are in no file", changed[0].Name)
	}
	old, err := disk.Read(s.Path)
	if err != nil {
		return err
	}
	file := yamldoc.New(s.Path, old)
	var items []yamldoc.Node
	for root := range file.Roots() {
		items = append(items, root.Get("targets").Items()...)
	}
	editor := file.Edit()
	for _, t := range changed {
		i := slices.IndexFunc(items, func(item yamldoc.Node) bool { return item.Pos() == t.Pos })
		if i < 0 {
			return fmt.Errorf("the settings of target %s must change too, and they are not in %s", t.Name, s.Path)
		}
		t.writeSettings(editor, items[i])
	}
	data, fault := editor.Bytes()
	if fault != nil {
		s.Findings = append(s.Findings, fault.Finding())
		return nil
	}
	s.Files = append(s.Files, build.File{Path: s.Path, Old: old, New: data})
	return nil
}

func (t *editedTarget) writeSettings(editor *yamldoc.Editor, item yamldoc.Node) {
	if t.PruneBelow != t.written.PruneBelow {
		editor.Put(item, "pruneBelow", t.PruneBelow.String())
	}
	if t.PruneAddsEdges != t.written.PruneAddsEdges {
		editor.Put(item, "pruneAddsEdges", *t.PruneAddsEdges)
	}
	switch {
	case slices.Equal(t.Without, t.written.Without):
	case len(t.Without) == 0:
		editor.Delete(item, "without")
	default:
		editor.Put(item, "without", t.Without)
	}
}

// Package config reads olmgraph.yaml, a project's optional settings.
package config

import (
	"fmt"
	"path/filepath"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Name is the file that commands look for in the working directory.
const Name = "olmgraph.yaml"

// version is the format that this release reads and documents. A file that
// gives none has version 1.
const version = 1

// Rule is the ID of every finding about the file's content.
const Rule = "invalid-config"

// File is the content of an olmgraph.yaml. The zero File has no settings.
type File struct {
	// Path is where the file was read from.
	Path    string `json:"-"`
	Version int    `json:"version"`
	BuildSettings
	TargetSettings
	RuleSettings
	StatusSettings
}

// Load reads the file at path. If there are findings, the settings must not be
// used.
func Load(path string) (*File, []finding.Finding, error) {
	data, err := disk.Read(path)
	if err != nil {
		return nil, nil, err
	}
	f := &File{Path: path, Version: version}
	c := checker{file: f}
	first := true
	for root, err := range yamldoc.New(path, data).Roots() {
		switch {
		case err != nil:
			c.findings = append(c.findings, err.Finding())
		case first:
			c.read(root, f)
		default:
			c.fail(root, Name+" holds one document, and this is a second", "merge it into the first")
		}
		first = false
	}
	finding.Sort(c.findings)
	return f, c.findings, nil
}

// Resolve returns a path from the file as seen from the working directory.
func (f *File) Resolve(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

// checker gathers the faults of one file.
type checker struct {
	file     *File
	root     yamldoc.Node
	findings []finding.Finding
}

// decode fills pointer from n, and reports whether that found no fault.
func (c *checker) decode(n yamldoc.Node, pointer any) bool {
	before := len(c.findings)
	for _, err := range (yamldoc.Decoder{Exact: true, Unknown: c.unknown}).Decode(n, pointer) {
		c.findings = append(c.findings, err.Finding())
	}
	return len(c.findings) == before
}

func (c *checker) fail(at yamldoc.Node, message, fix string) {
	c.findings = append(c.findings, finding.Finding{Rule: Rule, Severity: finding.Error, Position: at.Pos(), Message: message, Fix: fix})
}

func (c *checker) read(root yamldoc.Node, f *File) {
	// The keys of another version would only be so many misleading errors.
	if v := root.Get("version"); v.Kind() == yamldoc.Number && v.Resolved() != fmt.Sprint(version) {
		c.fail(v, fmt.Sprintf("this olmgraph reads format version %d, not %s", version, v.Text()), "upgrade olmgraph, or correct the version")
		return
	}
	for _, d := range root.Duplicates() {
		c.fail(d.Second.Key, fmt.Sprintf("%s is already set on line %d", d.Second.Name, d.First.Key.Pos().Line), "delete one of them")
	}
	c.root = root
	c.decode(root, f)
	f.checkBuild(c)
	f.checkTargets(c)
	f.checkRules(c)
	f.checkStatus(c)
}

func (c *checker) unknown(_ yamldoc.Node, f yamldoc.Field, known []string) {
	fix := "the keys here are " + printable.List(known)
	if likely, ok := printable.Closest(f.Name, known); ok {
		fix = "write " + likely
	}
	c.fail(f.Key, fmt.Sprintf("unknown key %q", f.Name), fix)
}

package save

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Excerpt returns the files of a new catalog that holds a part of another: one for each
// package, named as its Home below the catalog's folder. Blobs are copied as they are
// written, unknown keys included, and only what the part lacks is taken out of them.
// An empty format stands for that of the part's files.
func Excerpt(ctx context.Context, part *catalog.Catalog, format catalog.Format) ([]catalog.File, error) {
	w := &writer{ctx: ctx, catalog: part, files: map[string]*file{}}
	c := copier{writer: w, data: map[string][]byte{}, format: format}
	for _, f := range part.Files {
		c.data[f.Name] = f.Bytes()
	}
	if format == "" {
		c.format = catalog.JSON
		if slices.ContainsFunc(part.Packages, func(p *catalog.Package) bool { return !c.isJSON(p.Pos) }) {
			c.format = catalog.YAML
		}
	}
	var files []catalog.File
	for _, p := range part.Packages {
		if !filepath.IsLocal(p.Name) || filepath.Base(p.Name) != p.Name {
			return nil, fmt.Errorf("package %q cannot be written: its name is no folder's", p.Name)
		}
		data, err := c.copyPackage(p)
		if err != nil {
			return nil, err
		}
		files = append(files, catalog.File{Name: At("").Home(p.Name, c.format), Data: data})
	}
	if len(part.Others) > 0 {
		data, err := c.copyBlobs(positions(&catalog.Package{Undeclared: true, Others: part.Others}))
		if err != nil {
			return nil, err
		}
		files = append(files, catalog.File{Name: "catalog." + string(c.format), Data: data})
	}
	return files, nil
}

type copier struct {
	*writer
	// data holds the content of the catalog's files, by name.
	data   map[string][]byte
	format catalog.Format
}

// doc returns the document at a position, or nil for what was built and is in no file.
func (c copier) doc(pos finding.Position) *yamldoc.Doc {
	data, loaded := c.data[pos.File]
	if !loaded {
		return nil
	}
	if c.files[pos.File] == nil {
		c.files[pos.File] = &file{File: yamldoc.New(pos.File, data)}
	}
	return c.at(pos).doc()
}

func (c copier) isJSON(pos finding.Position) bool {
	d := c.doc(pos)
	return d != nil && d.JSON
}

// copyPackage copies the bundles, which do not change, after an edited copy of the rest.
func (c copier) copyPackage(p *catalog.Package) ([]byte, error) {
	if c.doc(p.Pos) == nil {
		return p.Encode(c.ctx, c.format)
	}
	frame := *p
	frame.Bundles, frame.Others = nil, nil
	text, err := c.copyBlobs(positions(&frame))
	if err != nil {
		return nil, err
	}
	name := "catalog." + string(c.format)
	was, err := catalog.Parse(c.ctx, name, catalog.File{Name: name, Data: text})
	if err != nil {
		return nil, err
	}
	plan, err := At(name).Plan(c.ctx, was, Options{}, &frame)
	if len(plan.Changes) > 0 {
		text = plan.Changes[0].New
	} else if len(plan.Findings) > 0 { // as where an alias repeats what is to go
		text, err = frame.Encode(c.ctx, c.format)
	}
	if err != nil {
		return nil, err
	}
	rest, err := c.copyBlobs(positions(&catalog.Package{Undeclared: true, Bundles: p.Bundles, Others: p.Others}))
	return slices.Concat(text, rest), err
}

// copyBlobs returns the documents at the positions as one stream.
func (c copier) copyBlobs(all []finding.Position) ([]byte, error) {
	var out bytes.Buffer
	for _, pos := range all {
		d := c.doc(pos)
		text, err := c.convert(d)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", pos.Location(), err)
		}
		if c.format == catalog.YAML && !strings.HasPrefix(text, "---") {
			out.WriteString("---\n")
		}
		if out.WriteString(text); !strings.HasSuffix(text, "\n") {
			out.WriteByte('\n')
		}
	}
	return out.Bytes(), c.ctx.Err()
}

// convert returns the text of a document in the copier's format.
func (c copier) convert(d *yamldoc.Doc) (string, error) {
	switch {
	case d.JSON && c.format == catalog.JSON:
		return strings.TrimSpace(d.Text()), nil
	case !d.JSON && c.format == catalog.YAML && !strings.HasPrefix(d.Text(), "%"): // a directive holds for its own stream
		return d.Text(), nil
	}
	root, _ := d.Parse() // it did when it was loaded
	if c.format == catalog.YAML {
		text, err := root.YAML()
		return string(text), err
	}
	var out bytes.Buffer
	err := json.Indent(&out, root.JSON(), "", "    ")
	return out.String(), err
}

package config

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog/source"
	"github.com/olmgraph/olmgraph/internal/files/disk"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// readMirrors reads the value of pullFrom.
func (c *checker) readMirrors(n yamldoc.Node) []source.Mirror {
	const form = "write each as RECORDED-REPOSITORY: [REPOSITORY, ...]"
	if kind := n.Kind(); kind > yamldoc.Null && kind != yamldoc.Map {
		c.fail(n, fmt.Sprintf("pullFrom must be a mapping, not %s", kind), form)
	}
	var mirrors []source.Mirror
	for _, f := range n.Fields() {
		m := source.Mirror{Repository: f.Name}
		if err := m.Check(); err != nil {
			c.fail(f.Key, err.Error(), "write a registry or a repository, with no tag or digest")
			continue
		}
		var items []yamldoc.Text
		if !c.decode(f.Value, &items) {
			continue
		}
		if len(items) == 0 {
			c.fail(f.Key, f.Name+" has no repository to be pulled from", form)
		}
		for _, item := range items {
			if err := (source.Mirror{Repository: f.Name, From: []string{item.Value}}).Check(); err != nil {
				c.fail(item.Node, err.Error(), "write a registry or a repository, with no tag or digest")
			}
			m.From = append(m.From, item.Value)
		}
		mirrors = append(mirrors, m)
	}
	return mirrors
}

// readIcon returns the icon in a file that the settings name.
func (c *checker) readIcon(path string) (*declcfg.Icon, error) {
	if path == "" {
		return nil, errors.New("the icon names no file")
	}
	data, err := disk.Read(c.file.Resolve(path))
	if err != nil {
		return nil, fmt.Errorf("the icon %s cannot be read: %w", path, disk.Cause(err))
	}
	mediaType := http.DetectContentType(data)
	if isSVG(data) {
		mediaType = "image/svg+xml"
	} else if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif"}, mediaType) {
		return nil, fmt.Errorf("the icon %s is not an SVG, PNG, JPEG or GIF picture", path)
	}
	return &declcfg.Icon{Data: data, MediaType: mediaType}, nil
}

// isSVG reports whether data is XML whose first element is svg.
func isSVG(data []byte) bool {
	decoder := xml.NewDecoder(bytes.NewReader(data))
	// Entities and the encoding have no bearing on the element's name.
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, r io.Reader) (io.Reader, error) { return r, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if element, ok := token.(xml.StartElement); ok {
			return element.Name.Local == "svg"
		}
	}
}

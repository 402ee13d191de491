// Package imageset reads and writes the operators of oc-mirror's ImageSetConfiguration,
// and says which entries of a catalog oc-mirror takes for one.
package imageset

import (
	"fmt"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Rule is that of the findings about an ImageSetConfiguration itself.
const Rule = "invalid-imageset"

const (
	kind = "ImageSetConfiguration"
	v1   = "mirror.openshift.io/v1alpha2"
	v2   = "mirror.openshift.io/v2alpha1"
)

// Config is an ImageSetConfiguration.
type Config struct {
	// V1 is true of one for the first oc-mirror, which reads some fields otherwise.
	V1       bool
	Catalogs []Catalog

	name string
}

// Catalog is an item of mirror.operators.
type Catalog struct {
	Image            yamldoc.Text `json:"catalog"`
	Full             bool         `json:"full"`
	SkipDependencies bool         `json:"skipDependencies"`
	Packages         []Package    `json:"packages"`
}

// Package is an item of a catalog's packages.
type Package struct {
	Channel
	DefaultChannel yamldoc.Text `json:"defaultChannel"`
	Channels       []Channel    `json:"channels"`
	// Bundles were read by oc-mirror 4.16 and 4.17.
	Bundles []struct {
		Name yamldoc.Text `json:"name"`
	} `json:"bundles"`
}

// Channel is an item of a package's channels, or the same fields of the package.
type Channel struct {
	Name yamldoc.Text `json:"name"`
	// Versions are nodes, as one such as 5.6 is a number to YAML.
	MinVersion yamldoc.Node `json:"minVersion"`
	MaxVersion yamldoc.Node `json:"maxVersion"`
	MinBundle  yamldoc.Node `json:"minBundle"`
}

// otherKeys are those of oc-mirror's that play no part in which bundles it takes.
var otherKeys = []string{"targetCatalog", "targetName", "targetTag", "targetCatalogSourceTemplate", "originalRef", "platforms", "selectors"}

// Read parses an ImageSetConfiguration. The error says that the file holds none.
func Read(name string, data []byte) (*Config, []finding.Finding, error) {
	var findings []finding.Finding
	var roots []yamldoc.Node
	for root, err := range yamldoc.New(name, data).Roots() {
		if err != nil {
			return nil, []finding.Finding{err.Finding()}, nil
		}
		if root.Get("kind").Text() == kind {
			roots = append(roots, root)
		}
	}
	if len(roots) != 1 {
		return nil, nil, fmt.Errorf("%s must hold one object of kind %s, and holds %d", name, kind, len(roots))
	}
	version := roots[0].Get("apiVersion").Text()
	if version != v1 && version != v2 {
		return nil, nil, fmt.Errorf("%s has the apiVersion %q, and not %s or %s", name, version, v2, v1)
	}
	c := &Config{V1: version == v1, name: name}
	decoder := yamldoc.Decoder{Unknown: func(_ yamldoc.Node, field yamldoc.Field, known []string) {
		if slices.Contains(otherKeys, field.Name) {
			return
		}
		f := fault(field.Key, "delete it", "the key %s is none that oc-mirror is known to read here", field.Name)
		if likely, ok := printable.Closest(field.Name, known); ok {
			f.Fix = "write " + likely
		} else if !slices.Contains([]string{"version", "versions", "channel", "package"}, field.Name) {
			f.Severity = finding.Warning // a later oc-mirror may
		}
		findings = append(findings, f)
	}}
	for _, err := range decoder.Decode(roots[0].Get("mirror", "operators"), &c.Catalogs) {
		findings = append(findings, err.Finding())
	}
	if len(c.Catalogs) == 0 && len(findings) == 0 {
		findings = append(findings, fault(roots[0], "list a catalog under mirror.operators", "this %s mirrors no operators", kind))
	}
	return c, findings, nil
}

func fault(at yamldoc.Node, fix, format string, args ...any) finding.Finding {
	return finding.Finding{Rule: Rule, Severity: finding.Error, Position: at.Pos(), Message: fmt.Sprintf(format, args...), Fix: fix}
}

// Pick divides the items into those for one catalog and the rest. If there are several
// and image is empty, it goes by the OpenShift version in the catalog's name and by
// which packages it has.
func (c *Config) Pick(image, name string, has func(pkg string) bool) (own, rest []Catalog, err error) {
	images := c.images(func(Catalog) bool { return true })
	if len(images) > 1 && !slices.Contains(images, image) {
		version, named := openshift.InName(strings.ReplaceAll(name, ":", "/"))
		likely := c.images(func(item Catalog) bool {
			v, tagged := openshift.InName(strings.ReplaceAll(item.Image.Value, ":", "/"))
			fits := len(item.Packages) == 0 || slices.ContainsFunc(item.Packages, func(p Package) bool { return has(p.Name.Value) })
			return fits && (!named || !tagged || v == version)
		})
		if len(likely) != 1 {
			err := fmt.Errorf("%s mirrors %s", c.name, printable.List(images))
			return nil, nil, finding.Hint{Text: "say which of them " + name + " is", Option: "catalog-image"}.Wrap(err)
		}
		image = likely[0]
	}
	for _, item := range c.Catalogs {
		if len(images) == 1 || item.Image.Value == image {
			own = append(own, item)
		} else {
			rest = append(rest, item)
		}
	}
	return own, rest, nil
}

// images returns those of the items that pass a test, each once.
func (c *Config) images(test func(Catalog) bool) []string {
	var images []string
	for _, item := range c.Catalogs {
		if test(item) && !slices.Contains(images, item.Image.Value) {
			images = append(images, item.Image.Value)
		}
	}
	return images
}

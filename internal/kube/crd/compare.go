package crd

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Break is a change after which an object that was valid may not be, or loses
// a field.
type Break struct {
	// Path is the version and the field, as in "v1 spec.size".
	Path, Change string
	// Removal is true of a field that is gone, which makes no object invalid.
	Removal bool
}

func (b Break) String() string { return b.Path + " " + b.Change }

// Compare returns the breaks in the versions that both CRDs serve, removals
// last. It does not judge CEL rules, formats or a changed pattern.
func Compare(was, now *CRD) []Break {
	var c comparison
	for _, old := range was.Versions {
		if v := now.Version(old.Name); v != nil && old.Served && v.Served {
			c.path = []string{old.Name + " "}
			c.schemas(old.root, v.root)
		}
	}
	return c.sorted()
}

// Disagreements returns the ways in which an object that is valid in one served
// version is invalid in another, if nothing converts it. A field that one of them
// lacks does no harm, as it is pruned.
func (c *CRD) Disagreements() []Break {
	var all comparison
	for i, written := range c.Versions {
		for j, read := range c.Versions {
			if i != j && written.Served && read.Served {
				all.path = []string{"from " + written.Name + " to " + read.Name + ", "}
				all.schemas(written.root, read.root)
			}
		}
	}
	return slices.DeleteFunc(all.sorted(), func(b Break) bool { return b.Removal })
}

// Describe returns a line for each of the first few breaks, and one that counts the rest.
func Describe(breaks []Break) []string {
	const most = 3
	var lines []string
	for _, one := range breaks[:min(len(breaks), most)] {
		lines = append(lines, one.String())
	}
	if len(breaks) > most {
		lines = append(lines, fmt.Sprintf("and %d more", len(breaks)-most))
	}
	return lines
}

func (c *comparison) sorted() []Break {
	slices.SortFunc(c.breaks, func(a, b Break) int {
		if a.Removal != b.Removal && a.Removal {
			return 1
		} else if a.Removal != b.Removal {
			return -1
		}
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Change, b.Change))
	})
	return c.breaks
}

type comparison struct {
	path   []string
	breaks []Break
}

func (c *comparison) add(field, format string, args ...any) *Break {
	path := strings.Replace(strings.Join(c.path, "")+field, " .", " ", 1)
	c.breaks = append(c.breaks, Break{Path: strings.TrimSpace(path), Change: fmt.Sprintf(format, args...)})
	return &c.breaks[len(c.breaks)-1]
}

func (c *comparison) below(step string, was, now *schema) {
	c.path = append(c.path, step)
	c.schemas(was, now)
	c.path = c.path[:len(c.path)-1]
}

func (c *comparison) schemas(was, now *schema) {
	if was == nil || now == nil || was == now {
		return
	}
	if was.Type != now.Type && was.Type != "" && now.Type != "" && (was.Type != "integer" || now.Type != "number") {
		c.add("", "changes from %s to %s", was.Type, now.Type)
		return
	}
	c.values(was, now)
	for _, name := range now.Required {
		// The API server fills in a default whenever it reads an object.
		defaulted := now.Properties[name] != nil && now.Properties[name].Default != nil
		if !slices.Contains(was.Required, name) && !defaulted {
			c.add("."+name, "is now required")
		}
	}
	for name, field := range was.Properties {
		if kept, ok := now.Properties[name]; ok {
			c.below("."+name, field, kept)
		} else if implicit := len(c.path) == 1 && (name == "apiVersion" || name == "kind" || name == "metadata"); !implicit && !now.KeepsUnknown && !now.open {
			c.add("."+name, "is removed").Removal = true
		}
	}
	c.below("[]", was.Items, now.Items)
	c.below(".*", was.AdditionalProperties, now.AdditionalProperties)
}

// values compares the limits on one value.
func (c *comparison) values(was, now *schema) {
	if len(was.Enum) == 0 && len(now.Enum) > 0 {
		c.add("", "is now limited to a list of values")
	}
	for _, value := range was.Enum {
		if len(now.Enum) > 0 && !slices.ContainsFunc(now.Enum, func(v json.RawMessage) bool { return bytes.Equal(v, value) }) {
			c.add("", "no longer allows %s", value)
		}
	}
	if was.Pattern == "" && now.Pattern != "" {
		c.add("", "must now match a pattern")
	}
	for _, b := range [...]struct {
		name     string
		was, now *float64
	}{
		{"minimum", was.Minimum, now.Minimum}, {"maximum", was.Maximum, now.Maximum},
		{"minLength", was.MinLength, now.MinLength}, {"maxLength", was.MaxLength, now.MaxLength},
		{"minItems", was.MinItems, now.MinItems}, {"maxItems", was.MaxItems, now.MaxItems},
		{"minProperties", was.MinProperties, now.MinProperties}, {"maxProperties", was.MaxProperties, now.MaxProperties},
	} {
		switch lower := strings.HasPrefix(b.name, "min"); {
		case b.now == nil, b.was == nil && lower && b.name != "minimum" && *b.now == 0:
		case b.was == nil:
			c.add("", "gains a %s of %v", b.name, *b.now)
		case lower && *b.now > *b.was, !lower && *b.now < *b.was:
			c.add("", "has its %s tightened from %v to %v", b.name, *b.was, *b.now)
		}
	}
}

package yamldoc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth bounds nesting, aliases followed.
	MaxDepth = 1000
	// MaxAliasBytes bounds how much a document's aliases may add to it.
	MaxAliasBytes = 32 << 20
	// MaxAliasGrowth bounds the same as a multiple of the document's size.
	MaxAliasGrowth = 100
)

// Parse returns the root of the document, which does not exist if the document
// holds only comments, space or null. Every call parses anew, so that the
// caller decides how long the tree takes up memory.
func (d *Doc) Parse() (Node, *Error) { return d.parse(nil) }

// spareNodes holds room for the first nodes of a document, which for most is all.
var spareNodes = sync.Pool{New: func() any { return new([4096]yaml.Node) }}

// Borrow is Parse for a caller that keeps no Node once use has returned. The
// tree's memory then serves the next document.
func (d *Doc) Borrow(use func(Node, *Error)) {
	room := spareNodes.Get().(*[4096]yaml.Node)
	defer spareNodes.Put(room)
	use(d.parse(room[:]))
}

func (d *Doc) parse(room []yaml.Node) (Node, *Error) {
	text := d.Text()
	if !utf8.ValidString(text) {
		return Node{}, d.badCharacter()
	}
	var root *yaml.Node
	switch {
	case d.broken:
		return Node{}, d.jsonError()
	case d.JSON:
		root = (&jsonTree{text: text}).value()
	default:
		var err error
		if root, err = parseYAML(text, room); err != nil {
			return Node{}, d.yamlError(err)
		}
	}
	n := Node{y: root, doc: d}
	if root == nil || n.Kind() == Null {
		return Node{}, nil
	}
	c := checker{doc: d}
	if err := c.check(root, 0, nil); err != nil {
		return Node{}, err
	}
	return n, nil
}

var msgTooDeep = fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxDepth)

var errTrailing = errors.New("text follows the end of the document")

func parseYAML(text string, room []yaml.Node) (*yaml.Node, error) {
	if root, ok := parseShortcut(text, room); ok {
		return root, nil
	}
	return parseWithLibrary(text)
}

func parseWithLibrary(text string) (*yaml.Node, error) {
	if onlyDirectives(text) {
		return nil, nil
	}
	dec := yaml.NewDecoder(strings.NewReader(text))
	var doc, next yaml.Node
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	// opm would drop the rest without a word.
	if err := dec.Decode(&next); !errors.Is(err, io.EOF) {
		return nil, errTrailing
	}
	return doc.Content[0], nil
}

// onlyDirectives reports whether text holds nothing but lines such as
// "%YAML 1.1", which splitting has parted from their document.
func onlyDirectives(text string) bool {
	for line := range strings.Lines(text) {
		if rest := strings.TrimLeft(line, space); rest != "" && rest[0] != '#' && line[0] != '%' {
			return false
		}
	}
	return true
}

// checker refuses trees that have no JSON form, or a boundless one. What
// passes can be walked and converted without further checks.
type checker struct {
	doc       *Doc
	expanded  int
	following []*yaml.Node // the aliases that lead to the node in hand
}

// check visits y, which was reached through the alias via unless that is nil.
func (c *checker) check(y *yaml.Node, depth int, via *yaml.Node) *Error {
	if depth > MaxDepth {
		return c.fail(y, msgTooDeep, fixTooDeep)
	}
	if via != nil {
		const perNode = 16
		if c.expanded += perNode + len(y.Value); c.expanded > min(MaxAliasBytes, MaxAliasGrowth*(c.doc.End-c.doc.Start)) {
			return c.fail(via, fmt.Sprintf("aliases expand this document past the limit of %d times its size or %d MiB", MaxAliasGrowth, MaxAliasBytes>>20), "use fewer aliases within what other aliases repeat")
		}
	}
	switch y.Kind {
	case yaml.AliasNode:
		if slices.Contains(c.following, y) {
			return c.fail(y, "this alias contains itself", "write the value out in place of the alias")
		}
		c.following = append(c.following, y)
		defer func() { c.following = c.following[:len(c.following)-1] }()
		return c.check(y.Alias, depth+1, cmp.Or(via, y))
	case yaml.ScalarNode:
		if s := resolve(y); s.kind == Number && (math.IsInf(s.float, 0) || math.IsNaN(s.float)) {
			return c.fail(y, fmt.Sprintf("YAML reads %s as a number that JSON cannot hold", y.Value), "put it in quotes").
				quoting("YAML reads this as a number that JSON cannot hold")
		}
	case yaml.MappingNode:
		for i := 0; i < len(y.Content); i += 2 {
			if err := c.checkField(y.Content[i], y.Content[i+1]); err != nil {
				return err
			}
		}
	}
	for _, child := range y.Content {
		if err := c.check(child, depth+1, via); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkField(key, value *yaml.Node) *Error {
	switch k := target(key); {
	case k.Kind != yaml.ScalarNode:
		if pos := c.doc.node(key).Pos(); strings.Contains(pos.Source, "{{") {
			return c.fail(key, msgPlaceholder, fixPlaceholder)
		}
		return c.fail(key, "a key must be text, not a list or a mapping", "put the key in quotes")
	case k.Style == 0 && strings.HasPrefix(k.Value, nbsp):
		return c.fail(key, msgNBSP, fixNBSP)
	case isMerge(k):
		for _, source := range mergeSources(value) {
			if target(source).Kind != yaml.MappingNode {
				return c.fail(source, "only mappings can be merged with <<", "give << a mapping, or a list of mappings")
			}
		}
	case resolve(k).kind == Null:
		return c.fail(key, "YAML reads this key as null, which JSON does not allow", "put the key in quotes")
	}
	return nil
}

func (c *checker) fail(y *yaml.Node, message, fix string) *Error {
	return &Error{Rule: RuleSyntax, Pos: c.doc.node(y).Pos(), Message: message, Fix: fix}
}

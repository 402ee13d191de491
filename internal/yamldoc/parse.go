package yamldoc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// MaxDepth bounds nesting, aliases followed.
	MaxDepth = 1000
	// MaxAliasBytes bounds how much a document's aliases may add to it.
	MaxAliasBytes = 32 << 20
	// MaxAliasGrowth bounds the same as a multiple of the document's size.
	MaxAliasGrowth = 100
	// MaxValues bounds the keys and values of a document.
	MaxValues = 2_000_000
	// BytesPerValue lets a large document have more values than that, as long as it has
	// this many bytes for each. Published files have about 25.
	BytesPerValue = 10
	// MaxDocuments bounds the documents of a file.
	MaxDocuments = 500_000
	// BytesPerDocument is to that as BytesPerValue is to MaxValues.
	BytesPerDocument = 200
)

var (
	msgTooDeep       = fmt.Sprintf("values are nested deeper than the limit of %d levels", MaxDepth)
	msgManyDocuments = fmt.Sprintf("this file has more than the limit of %d documents, and more than one for every %d bytes", MaxDocuments, BytesPerDocument)
	msgManyAliases   = fmt.Sprintf("aliases expand this document past the limit of %d times its size or %d MiB", MaxAliasGrowth, MaxAliasBytes>>20)
	errTooDeep       = errors.New(msgTooDeep)
	errTooMany       = fmt.Errorf("this document has more than the limit of %d million values, and more than one for every %d bytes", MaxValues/1_000_000, BytesPerValue)
)

func mostValues(text string) int { return max(MaxValues, len(text)/BytesPerValue) }

func mostDocuments(text string) int { return max(MaxDocuments, len(text)/BytesPerDocument) }

// Parse returns the root of the document, which does not exist if the document
// holds only comments, space or null. Every call parses anew, so that the
// caller decides how long the tree takes up memory.
func (d *Doc) Parse() (Node, *Error) { return d.parse(new(arena)) }

// Borrow is Parse for a caller that keeps no Node once use has returned. The
// tree's memory then serves the next document.
func (d *Doc) Borrow(use func(Node, *Error)) {
	borrowArena(func(a *arena) { use(d.parse(a)) })
}

func (d *Doc) parse(a *arena) (Node, *Error) {
	root, err := d.tree(a)
	if err != nil || root == nil || target(root).kind == Null {
		return Node{}, err
	}
	c := checker{doc: d}
	if err := c.check(root, 0, nil); err != nil {
		return Node{}, err
	}
	return d.node(root), nil
}

func (d *Doc) tree(a *arena) (root *element, fault *Error) {
	text := d.Text()
	var at int
	var err error
	switch {
	case d.surplus:
		return nil, d.errorAt(0, msgManyDocuments, "split it into several files")
	case !utf8.ValidString(text):
		return nil, d.badCharacter()
	case d.broken:
		return nil, d.jsonError()
	case d.JSON:
		root, at, err = parseJSON(text, a)
	default:
		root, err = parseYAML(text, a)
	}
	switch {
	case err == nil:
		return root, nil
	case errors.Is(err, errTooMany):
		return nil, d.errorAt(0, err.Error(), "split it into several documents")
	case errors.Is(err, errTooDeep):
		return nil, d.errorAt(at, msgTooDeep, fixTooDeep)
	case d.JSON:
		return nil, d.jsonError()
	}
	return nil, d.yamlError(err)
}

func parseYAML(text string, a *arena) (*element, error) {
	if root, ok := parseShortcut(text, a); ok {
		return root, nil
	}
	if a.left < 0 {
		return nil, errTooMany
	}
	return parseWithLibrary(text)
}

// checker refuses trees that have no JSON form, or a boundless one. What
// passes can be walked and converted without further checks.
type checker struct {
	doc       *Doc
	expanded  int
	following []*element // the aliases that lead to the element in hand
}

// check visits y, which was reached through the alias via unless that is nil.
func (c *checker) check(y *element, depth int, via *element) *Error {
	if depth > MaxDepth {
		return c.fail(y, msgTooDeep, fixTooDeep)
	}
	if via == nil && y.has(sound) {
		return nil
	}
	if via != nil {
		const perNode = 16
		if c.expanded += perNode + len(y.raw); c.expanded > min(MaxAliasBytes, MaxAliasGrowth*(c.doc.End-c.doc.Start)) {
			return c.fail(via, msgManyAliases, "use fewer aliases within what other aliases repeat")
		}
	}
	switch {
	case y.isAlias():
		if slices.Contains(c.following, y) {
			return c.fail(y, "this alias contains itself", "write the value out in place of the alias")
		}
		c.following = append(c.following, y)
		defer func() { c.following = c.following[:len(c.following)-1] }()
		return c.check(target(y), depth+1, cmp.Or(via, y))
	case y.kind == Number && math.IsNaN(resolve(y).float):
		return c.fail(y, fmt.Sprintf("YAML reads %s as a number that JSON cannot hold", y.raw), "put it in quotes").
			quoting("YAML reads this as a number that JSON cannot hold")
	case y.kind == Map:
		for i := 0; i < len(y.children); i += 2 {
			if err := c.checkField(y.children[i], y.children[i+1]); err != nil {
				return err
			}
		}
	}
	for _, child := range y.children {
		if err := c.check(child, depth+1, via); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) checkField(key, value *element) *Error {
	switch k := target(key); {
	case !k.isScalar():
		if pos := c.doc.node(key).Pos(); strings.Contains(pos.Source, "{{") {
			return c.fail(key, msgPlaceholder, fixPlaceholder)
		}
		return c.fail(key, "a key must be text, not a list or a mapping", "put the key in quotes")
	case k.style == 0 && strings.HasPrefix(k.raw, nbsp):
		return c.fail(key, msgNBSP, fixNBSP)
	case isMerge(k):
		for _, source := range mergeSources(value) {
			if target(source).kind != Map {
				return c.fail(source, "only mappings can be merged with <<", "give << a mapping, or a list of mappings")
			}
		}
	case k.kind == Null:
		return c.fail(key, "YAML reads this key as null, which JSON does not allow", "put the key in quotes")
	}
	return nil
}

func (c *checker) fail(y *element, message, fix string) *Error {
	return &Error{Rule: RuleSyntax, Pos: c.doc.node(y).Pos(), Message: message, Fix: fix}
}

package yamldoc

import (
	"math"
	"strings"
	"sync"
)

// element is a value as it is written. A large catalog has tens of millions, so it
// is small, and the text of a scalar is only decoded when it is asked for.
type element struct {
	// kind is Absent for an alias.
	kind   Kind
	style  form
	traits trait
	// parent is the indentation around an encoded YAML scalar, plus one.
	parent uint8
	// offset counts from the start of the document.
	offset int32
	// raw is the text of a scalar, the name of an alias, or the whole of a
	// collection in JSON. Read a scalar with text.
	raw string
	// children alternate between key and value in a mapping.
	children []*element
	rare     *rarities
}

// rarities are what few elements have.
type rarities struct {
	anchor string
	// target is what an alias stands for.
	target *element
	// binary is the value of a scalar that is tagged !!binary.
	binary *string
}

// form is how an element is written. It is zero for a plain scalar and a block collection.
type form uint8

// These have the values of the library's styles.
const (
	tagged form = 1 << iota
	doubleQuoted
	singleQuoted
	literal
	folded
	flow
)

// trait is something that a parser has found out. Apart from the first two, one that
// is not set only means that a reader has to find out for itself.
type trait uint8

const (
	// encodedYAML and encodedJSON mark a scalar whose raw still has its escapes and line breaks.
	encodedYAML trait = 1 << iota
	encodedJSON
	// simple marks a mapping whose keys are distinct texts, with no merge key.
	simple
	// sorted marks a simple mapping whose keys are in order.
	sorted
	// sound marks an element in and below which the checker would find nothing, and no key repeats.
	sound
)

func (y *element) has(t trait) bool { return y.traits&t != 0 }
func (y *element) isAlias() bool    { return y.kind == Absent }
func (y *element) isScalar() bool   { return y.kind != Absent && y.kind < List }

// text returns a scalar with its quotes and escapes resolved.
func (y *element) text() string {
	if !y.has(encodedYAML | encodedJSON) {
		return y.raw
	}
	return string(y.appendText(make([]byte, 0, len(y.raw))))
}

func (y *element) appendText(b []byte) []byte {
	switch {
	case y.has(encodedYAML):
		return appendYAMLText(b, y)
	case y.has(encodedJSON):
		return appendJSONText(b, y.raw)
	}
	return append(b, y.raw...)
}

func (y *element) anchor() string {
	if y.rare == nil {
		return ""
	}
	return y.rare.anchor
}

// target returns the element that y stands for.
func target(y *element) *element {
	if y.isAlias() {
		return y.rare.target
	}
	return y
}

// setPlain makes y the scalar that a text without quotes stands for.
func (y *element) setPlain(text string) {
	y.kind, y.raw, y.traits = String, text, sound
	if text == "" || mayNotBeText[text[0]] {
		s := resolvePlain(text)
		if y.kind = s.kind; math.IsNaN(s.float) {
			y.traits = 0
		}
	}
}

// settle gives a collection the traits that its children allow.
func (y *element) settle() {
	traits := sound
	for _, child := range y.children {
		traits &= child.traits
	}
	if y.kind == Map {
		if keys := keyTraits(y.children); keys == 0 {
			traits = 0
		} else {
			traits |= keys
		}
	}
	y.traits = traits
}

// few is the number of keys up to which comparing them all beats hashing them.
const few = 12

func keyTraits(children []*element) trait {
	inOrder := true
	for i := 0; i < len(children); i += 2 {
		key := children[i]
		if key.kind != String || key.traits != sound || key.rare != nil || isMerge(key) || strings.HasPrefix(key.raw, nbsp) {
			return 0
		}
		inOrder = inOrder && (i == 0 || children[i-2].raw < key.raw)
	}
	if inOrder {
		return simple | sorted
	}
	if len(children) > 2*few {
		names := make(map[string]bool, len(children)/2)
		for i := 0; i < len(children); i += 2 {
			if names[children[i].raw] = true; len(names) <= i/2 {
				return 0
			}
		}
		return simple
	}
	for i := 2; i < len(children); i += 2 {
		for j := 0; j < i; j += 2 {
			if children[i].raw == children[j].raw {
				return 0
			}
		}
	}
	return simple
}

// arena cuts elements and their lists from larger allocations, which it can use again.
type arena struct {
	elements chunks[element]
	lists    chunks[*element]
	// pending holds the children of the collections that are being read.
	pending []*element
	// left is the number of elements that the document may still have.
	left int
}

var spareArenas = sync.Pool{New: func() any { return new(arena) }}

// borrowArena calls use with an arena whose memory then serves the next caller.
func borrowArena(use func(*arena)) {
	a := spareArenas.Get().(*arena)
	use(a)
	spareArenas.Put(a)
}

// reset readies the arena for a text, and takes back all that it has given out.
func (a *arena) reset(text string) {
	a.elements.reset(len(text))
	a.lists.reset(len(text))
	a.pending, a.left = a.pending[:0], mostValues(text)
}

func (a *arena) element(kind Kind, offset int) *element {
	a.left--
	y := &a.elements.cut(1)[0]
	*y = element{kind: kind, offset: int32(offset)}
	return y
}

// adopt gives y the children that have been pending since the mark.
func (a *arena) adopt(y *element, mark int) *element {
	y.children = a.lists.cut(len(a.pending) - mark)
	copy(y.children, a.pending[mark:])
	a.pending = a.pending[:mark]
	y.settle()
	return y
}

type chunks[T any] struct {
	free []T
	all  [][]T
	// used counts the members of all that have been handed out, and size is that of a new one.
	used, size int
}

func (c *chunks[T]) reset(textSize int) {
	const smallest, largest, bytesForEach = 16, 1024, 64
	c.free, c.used, c.size = nil, 0, min(smallest+textSize/bytesForEach, largest)
}

func (c *chunks[T]) cut(n int) []T {
	if n > len(c.free) {
		c.refill(n)
	}
	part := c.free[:n:n]
	c.free = c.free[n:]
	return part
}

func (c *chunks[T]) refill(n int) {
	if c.used == len(c.all) {
		c.all = append(c.all, nil)
	}
	if size := max(n, c.size); len(c.all[c.used]) < size {
		c.all[c.used] = make([]T, size)
	}
	c.free = c.all[c.used]
	c.used++
}

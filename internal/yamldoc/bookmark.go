package yamldoc

import "github.com/olmgraph/olmgraph/finding"

// Bookmark is a value of a document that is not kept parsed.
type Bookmark struct {
	doc   *Doc
	place place
}

// Bookmark returns what finds n again, also after the Borrow that gave n has ended.
func (n Node) Bookmark() Bookmark { return Bookmark{n.doc, placeOf(n.y)} }

// Same reports whether two bookmarks are at one place of documents with the same text.
func (b Bookmark) Same(other Bookmark) bool {
	return b == other || b.place == other.place && b.doc != nil && other.doc != nil && b.doc.Text() == other.doc.Text()
}

// Borrow parses the document again, and calls use with the value. It is like Doc.Borrow.
func (b Bookmark) Borrow(use func(Node)) {
	doc := b.doc.unpacked()
	// It has parsed before, so there is no error.
	doc.Borrow(func(root Node, _ *Error) { use(doc.node(b.within(root.y))) })
}

func (b Bookmark) within(y *element) *element {
	if placeOf(y) == b.place {
		return y
	}
	for _, child := range y.children {
		if found := b.within(child); found != nil {
			return found
		}
	}
	return nil
}

// Pos returns where the value is written.
func (b Bookmark) Pos() (pos finding.Position) {
	b.Borrow(func(n Node) { pos = n.Pos() })
	return pos
}

package yamldoc

import (
	"regexp"
	"strconv"
	"strings"
)

// style is how a document is laid out, and so how new text in it should be.
// Rendered text has "\n" for a line break, whatever the file has.
type style struct {
	indent     int // of a mapping under a key
	listIndent int // of a dash under a key
	itemIndent int // of an item after its dash
	literals   bool

	json  bool
	unit  string // one level of indentation in JSON, or "" if it has no lines
	tight bool   // no space after a colon or comma
}

var defaultStyle = style{indent: 2, itemIndent: 2, unit: "    "}

// styleOf takes each measure from its first example in the document.
func (s source) styleOf(root *element) style {
	st := defaultStyle
	st.json = s.doc.JSON
	if isFlow(root) && len(root.children) > 0 {
		first := s.spans(root)[0]
		st.json = st.json || root.children[0].style == doubleQuoted
		st.tight = st.json && s.at(first.indicator) != ' '
		if st.unit = ""; strings.Contains(s.text[s.start(root):first.start], "\n") {
			st.unit = strings.TrimPrefix(s.indentAt(first.start), s.indentAt(s.start(root)))
		}
	}
	seen := map[*int]bool{}
	var walk func(y *element)
	walk = func(y *element) {
		for _, child := range y.children {
			if !isBlock(child) || len(seen) == 3 {
				continue
			}
			measure, least := &st.indent, 1
			if y.kind == List {
				measure, least = &st.itemIndent, 2
			} else if child.kind == List {
				measure, least = &st.listIndent, 0
			}
			if step := s.column(child) - s.column(y); !seen[measure] && step >= least && y.anchor()+child.anchor() == "" {
				*measure, seen[measure] = step, true
			}
			walk(child)
		}
	}
	walk(root)
	return st
}

func pad(n int) string { return strings.Repeat(" ", n) }

// written returns the entries that a value is written with: merges resolved,
// and each key once.
func written(y *element) []entry {
	n := Node{y: y}
	if n.Kind() != Map {
		return entriesOf(target(y))
	}
	var entries []entry
	for _, f := range n.Fields() {
		entries = append(entries, entry{textNode(f.Name), f.Value.y})
	}
	return entries
}

// lines returns entries as block YAML at a column, each line ended.
func (st style) lines(entries []entry, column int, quote form) string {
	var b strings.Builder
	for _, en := range entries {
		if b.WriteString(pad(column)); en.key != nil {
			b.WriteString(st.scalar(en.key, 0, false) + ":")
		} else {
			b.WriteString("-")
		}
		b.WriteString(st.block(en.value, column, en.key == nil, quote) + "\n")
	}
	return b.String()
}

// block returns what follows the colon or dash of an entry at a column.
func (st style) block(y *element, column int, item bool, quote form) string {
	y = target(y)
	entries := written(y)
	nested := func(step int) string { return strings.TrimSuffix(st.lines(entries, column+step, 0), "\n") }
	switch {
	case len(entries) == 0:
		if text, ok := st.literal(y, column+st.indent, quote); ok {
			return " " + text
		}
		return " " + st.flow(y, "", false, quote, false)
	case item:
		return nested(st.itemIndent)[column+1:]
	case y.kind == List:
		return "\n" + nested(st.listIndent)
	default:
		return "\n" + nested(st.indent)
	}
}

// literal writes text as a block scalar if it has lines, or replaces one.
func (st style) literal(y *element, column int, quote form) (string, bool) {
	n := Node{y: y}
	text, ended := strings.CutSuffix(n.Text(), "\n")
	suits := quote&(literal|folded) != 0 || quote == 0 && strings.Contains(n.Text(), "\n")
	if !st.literals || !suits || n.Kind() != String || text == "" || text != strings.Trim(text, space) || !printable(text, "\n\t") {
		return "", false
	}
	var b strings.Builder
	if b.WriteString("|"); !ended {
		b.WriteString("-")
	}
	for line := range strings.SplitSeq(text, "\n") {
		if b.WriteString("\n"); line != "" {
			b.WriteString(pad(column) + line)
		}
	}
	return b.String(), true
}

// flow returns y in brackets: on one line or, if spread, an entry to a line
// below one that opens with indent.
func (st style) flow(y *element, indent string, spread bool, quote form, inFlow bool) string {
	if y = target(y); y.isScalar() {
		return st.scalar(y, quote, inFlow)
	}
	open, closing := "[", "]"
	if y.kind == Map {
		open, closing = "{", "}"
	}
	var parts []string
	for _, en := range written(y) {
		parts = append(parts, st.flowEntry(en, indent+st.unit, spread, quote))
	}
	if !spread || st.unit == "" || len(parts) == 0 {
		return open + strings.Join(parts, ","+st.gap()) + closing
	}
	lead := "\n" + indent + st.unit
	return open + lead + strings.Join(parts, ","+lead) + "\n" + indent + closing
}

func (st style) flowEntry(en entry, indent string, spread bool, quote form) string {
	if en.key == nil {
		return st.flow(en.value, indent, spread, quote, true)
	}
	return st.scalar(en.key, 0, true) + ":" + st.gap() + st.flow(en.value, indent, spread, 0, true)
}

func (st style) gap() string {
	if st.tight {
		return ""
	}
	return " "
}

var (
	// otherType is text that some YAML 1.1 reader takes for a date, a number
	// in base 60 or a special key, though Kubernetes does not.
	otherType = regexp.MustCompile(`^(\d{4}-\d\d?-\d\d?([Tt ].*)?|[-+]?\d[\d_]*(:[0-5]?\d)+(\.[\d_]*)?|<<|=)$`)
	// hasSyntax is text that YAML would not read as one plain scalar.
	hasSyntax = regexp.MustCompile("^[ #,\\[\\]{}&*!|>'\"%@`]|^[-?:]( |$)|^---|^\\.\\.\\.|: | #|[ :]$")
)

// scalar writes y on one line, with the given quotes or those that it needs.
func (st style) scalar(y *element, quote form, inFlow bool) string {
	n := Node{y: y}
	if st.json || n.Kind() != String {
		return string(n.JSON())
	}
	text := n.Text()
	quote &= singleQuoted | doubleQuoted
	switch {
	case quote == doubleQuoted, !printable(text, ""):
		return strconv.Quote(text)
	case quote == 0 && (resolvePlain(text).kind != String || otherType.MatchString(text)):
		return strconv.Quote(text)
	case quote != 0, hasSyntax.MatchString(text), inFlow && strings.ContainsAny(text, ",[]{}?:"):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	default:
		return text
	}
}

func printable(text, also string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) && !strings.ContainsRune(also, r) })
}

// chosenQuote returns the quotes of a list item that could have done without,
// which new items then get too.
func (st style) chosenQuote(en entry) form {
	if y := en.value; en.key == nil && y.isScalar() && st.scalar(y, 0, false) == y.text() {
		return y.style & (singleQuoted | doubleQuoted)
	}
	return 0
}

package yamldoc

import (
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/files/disk"
)

// The rules under which reading fails.
const (
	RuleUnreadable = "unreadable"
	RuleSyntax     = "syntax"
	RuleFieldType  = "field-type"
)

// Error is a fault in the text of a file.
type Error struct {
	Rule    string
	Pos     finding.Position
	Message string
	Fix     string
	Edits   []finding.Edit
	// discreet stands in for a Message and Fix that quote the input.
	discreet string
}

// Discreet returns e with nothing of the input but its position, for text that
// may be secret.
func (e *Error) Discreet() *Error {
	d := Error{Rule: e.Rule, Pos: e.Pos, Message: e.Message, Fix: e.Fix}
	if d.Pos.Source = ""; e.discreet != "" {
		d.Message, d.Fix = e.discreet, "correct the file at this place; its text is not shown, as it may be secret"
	}
	return &d
}

// PastLimit reports whether the text is refused only for one of the limits in this
// package, which other readers need not have.
func (e *Error) PastLimit() bool {
	return slices.Contains([]string{msgTooDeep, msgManyDocuments, msgManyAliases, errTooMany.Error()}, e.Message)
}

// quoting marks e as quoting the input, and gives the message that does not.
func (e *Error) quoting(discreet string) *Error {
	e.discreet = discreet
	return e
}

func (e *Error) Error() string { return e.Pos.Location() + ": " + e.Message }

// Finding returns e as a finding of severity error.
func (e *Error) Finding() finding.Finding {
	return finding.Finding{Rule: e.Rule, Severity: finding.Error, Message: e.Message, Position: e.Pos, Fix: e.Fix, Edits: e.Edits}
}

// Unreadable returns the finding for a file or folder that could not be read.
func Unreadable(name string, err error) finding.Finding {
	e := Error{Rule: RuleUnreadable, Pos: finding.Position{File: name}, Message: fmt.Sprintf("cannot be read: %v", disk.Cause(err))}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		e.Fix = "restore it, or delete the link or the entry that names it"
	case errors.Is(err, fs.ErrPermission):
		e.Fix = "give this user permission to read it"
	default:
		e.Fix = "replace it with a readable file of a usual size, or move it elsewhere"
	}
	return e.Finding()
}

const (
	nbsp           = "\u00a0"
	msgNBSP        = "a non-breaking space (U+00A0) stands where a plain space is needed"
	fixNBSP        = "replace it with a plain space; it usually comes from text copied out of a web page"
	msgPlaceholder = "a template placeholder, {{ ... }}, was never filled in"
	fixPlaceholder = "render the template first, for example with helm template"
	fixTooDeep     = "nest it less deeply"
	fixTruncated   = "check that the file was written or downloaded completely"
)

// errorAt returns a syntax error at an offset from the document's start.
func (d *Doc) errorAt(offset int, message, fix string) *Error {
	return &Error{Rule: RuleSyntax, Pos: d.PosAt(d.Start+offset, 1), Message: message, Fix: fix}
}

var (
	conflictMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})( |\r?$)`)
	// lineCauses are slips for which the parser's own words are no help.
	lineCauses = []struct {
		pattern      *regexp.Regexp // its group marks the place
		message, fix string
	}{
		{regexp.MustCompile(`(?m)(?:^|: |- ) *(\{\{)`), msgPlaceholder, fixPlaceholder},
		{regexp.MustCompile(`(?m)(?:^[ \t]*-?|^[ \t-]*"?[\w./-]+"?:)(\x{a0})`), msgNBSP, fixNBSP},
	}
	tabIndent   = regexp.MustCompile(`(?m)^ *(\t)`)
	parserError = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
)

// knownCause looks for a familiar reason why the document does not parse: a
// merge conflict anywhere, or a slip between two offsets.
func (d *Doc) knownCause(from, to int) *Error {
	text := d.Text()
	if m := conflictMarker.FindStringIndex(text); m != nil {
		return d.errorAt(m[0], "a merge conflict was left unresolved", "keep one side of the conflict and delete the marker lines")
	}
	for _, c := range lineCauses {
		if m := c.pattern.FindStringSubmatchIndex(text[from:to]); m != nil {
			return d.errorAt(from+m[2], c.message, c.fix)
		}
	}
	return nil
}

// badCharacter reports the first byte or character that YAML forbids.
func (d *Doc) badCharacter() *Error {
	text := d.Text()
	if strings.HasPrefix(text, "\x1f\x8b") || strings.HasPrefix(text, "PK\x03\x04") {
		return d.errorAt(0, "this is compressed, binary data, not YAML or JSON", "unpack it first")
	}
	for i, r := range text {
		switch _, size := utf8.DecodeRuneInString(text[i:]); {
		case r == 0:
			return d.errorAt(i, "this is binary data, not YAML or JSON", "move the file elsewhere, or save it as UTF-8 if it is text")
		case r == utf8.RuneError && size == 1:
			return d.errorAt(i, fmt.Sprintf("byte 0x%02X is not valid UTF-8", text[i]), "save the file as UTF-8")
		case r < ' ' && !strings.ContainsRune(space, r), r >= 0x7f && r < 0xa0 && r != 0x85, r == 0xfffe, r == 0xffff:
			return d.errorAt(i, fmt.Sprintf("the control character %U is not allowed in YAML", r), "delete it")
		}
	}
	return nil
}

// yamlError turns the parser's error into one with the true line and cause.
func (d *Doc) yamlError(err error) *Error {
	if e := d.badCharacter(); e != nil {
		return e
	}
	text := d.Text()
	problem := parserError.ReplaceAllString(err.Error(), "")
	starts := newParserLines(text).starts
	line := faultyLine(text, starts, err)
	offset := func(line int) int {
		if line >= len(starts) {
			return len(text)
		}
		return starts[max(line, 0)]
	}
	// The parser may notice a slip only on the line after it.
	if e := d.knownCause(offset(line-1), offset(line+1)); e != nil {
		return e
	}
	from, to := offset(line), offset(line+1)
	if m := tabIndent.FindStringSubmatchIndex(text[from:to]); m != nil {
		return d.errorAt(from+m[2], "a tab is used for indentation, which YAML forbids", "indent with spaces")
	}
	at := to - len(strings.TrimLeft(text[from:to], " "))
	atEnd := d.End == len(d.File.Text) && strings.TrimLeft(text[to:], space) == ""
	switch {
	case strings.Contains(problem, "exceeded max depth"):
		return d.errorAt(at, msgTooDeep, fixTooDeep)
	case strings.Contains(problem, "unknown anchor"):
		return d.errorAt(at, "invalid YAML: "+problem, "a value that begins with * needs quotes").quoting("invalid YAML: an alias refers to no anchor")
	case errors.Is(err, errTrailing):
		return d.errorAt(at, problem, "put a line of --- between documents, and check the indentation of the first line")
	case strings.Contains(problem, "end of stream"), strings.Contains(problem, "document indicator"):
		return d.errorAt(at, "a quote opens here and is never closed; the file may be truncated", "close the quote, or "+fixTruncated)
	case atEnd && !strings.HasSuffix(text, "\n"):
		return d.errorAt(at, "the file ends in the middle of a line and may be truncated: "+problem, fixTruncated)
	case strings.Contains(problem, "mapping values are not allowed"):
		return d.errorAt(at, "invalid YAML: "+problem, `check the indentation here and the colon on the line above; a value that holds ": " needs quotes`)
	case strings.Contains(problem, "expected key"), strings.Contains(problem, "'-' indicator"):
		return d.errorAt(at, "invalid YAML: "+problem, "line this up with the keys or items that it belongs with")
	case strings.Contains(problem, "comment or line break"), strings.Contains(problem, "indentation indicator"):
		return d.errorAt(at, "invalid YAML: "+problem, "a value that begins with > or | needs quotes")
	}
	return d.errorAt(at, "invalid YAML: "+problem, "check the quotes, brackets and indentation on this line and the one above")
}

// faultyLine returns the index of the line that caused err. The parser names
// the line where the enclosing block began, or none, so this searches for the
// shortest run of lines that fails in the same way.
func faultyLine(text string, starts []int, err error) int {
	first := 0
	if m := parserError.FindStringSubmatch(err.Error()); m != nil && m[1] != "" {
		n, _ := strconv.Atoi(m[1]) // digits from the parser's own message
		first = min(max(n-2, 0), len(starts)-1)
	}
	// Each probe parses the document again, which a huge one cannot afford.
	const mostProbed = 4 << 20
	line := min(first+1, len(starts)-1)
	if len(text) <= mostProbed {
		line = first + sort.Search(len(starts)-1-first, func(i int) bool {
			_, e := parseYAML(text[:starts[first+i+1]], new(arena))
			return e != nil && e.Error() == err.Error()
		})
	}
	if line > 0 && starts[line] == len(text) {
		line--
	}
	return line
}

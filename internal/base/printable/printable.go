// Package printable makes text from input safe and pleasant to show.
package printable

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out every character of s that is invisible or could move the cursor,
// reorder text or start a new line, as Go would in a string literal. It also puts a
// backslash into what a CI system would take for a command in its log: "::" at
// the start, even after spaces, and "##[" or "##vso[" anywhere. Text that Line
// has returned passes through it unchanged.
func Line(s string) string {
	s = spellOut(s)
	if rest := strings.TrimLeftFunc(s, unicode.IsSpace); strings.HasPrefix(rest, "::") {
		s = s[:len(s)-len(rest)] + `\` + rest
	}
	return strings.ReplaceAll(strings.ReplaceAll(s, "##[", `##\[`), "##vso[", `##vso\[`)
}

// Error is Line for an error's message, but errors that were joined keep a line
// each. Any other line break may be part of a name, and is spelt out.
func Error(err error) string {
	text := err.Error()
	var causes []error
	if many, ok := err.(interface{ Unwrap() []error }); ok {
		causes = many.Unwrap()
	} else if cause := errors.Unwrap(err); cause != nil {
		causes = []error{cause}
	}
	var b strings.Builder
	for i, cause := range causes {
		before, after, found := strings.Cut(text, cause.Error())
		if !found {
			break
		}
		if joined := i > 0 && before == "\n"; !joined {
			before = Line(before)
		}
		b.WriteString(before + Error(cause))
		text = after
	}
	return b.String() + Line(text)
}

func spellOut(s string) string {
	if !strings.ContainsFunc(s, unsafe) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if unsafe(r) && r != utf8.RuneError {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func unsafe(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp)
}

var shellWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Shell quotes s as one word of a POSIX shell command.
func Shell(s string) string {
	if shellWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Count returns "1 bundle" or "2 bundles". A noun ending in a consonant and
// y, such as "entry", takes "ies".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "y") && !strings.ContainsAny(noun[max(0, len(noun)-2):], "aeiou"):
		noun = noun[:len(noun)-1] + "ies"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List joins names as a sentence would, and abridges a long list.
func List(names []string) string {
	const most = 6
	switch n := len(names); {
	case n <= 1:
		return strings.Join(names, "")
	case n > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most-1], ", "), n-most+1)
	default:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	}
}

// Route joins the stops of a path with arrows, and abridges a long one in
// the middle.
func Route(stops []string) string {
	const ends = 3
	if n := len(stops); n > 2*ends+1 {
		return fmt.Sprintf("%s -> (%d more) -> %s", Route(stops[:ends]), n-2*ends, Route(stops[n-ends:]))
	}
	return strings.Join(stops, " -> ")
}

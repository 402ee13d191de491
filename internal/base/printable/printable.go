// Package printable makes text from input safe and pleasant to show.
package printable

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line spells out every character of s that could move the cursor, reorder
// text or start a new line, as Go would in a string literal.
func Line(s string) string {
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
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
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

package yamldoc

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
)

// stringStyle is how a string is written.
type stringStyle int

const (
	plainStyle stringStyle = iota
	singleQuotes
	doubleQuotes
	literalStyle
	// libraryStyle is for the strings that emit leaves to the library.
	libraryStyle
)

func styleOf(s string) stringStyle {
	var needsEscapes bool
	for i := 0; i < len(s); i++ {
		if c := s[i]; ' ' <= c && c <= '~' || c == '\n' {
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if r == utf8.RuneError || r == '\u2028' || r == '\u2029' || r == '\ufeff' {
			return libraryStyle
		}
		needsEscapes, i = needsEscapes || !isWrittenAsIs(r), i+size-1
	}
	multiline := strings.Contains(s, "\n")
	switch {
	case needsEscapes || s == "" || multiline && (strings.Contains(s, " \n") || strings.HasSuffix(s, " ")):
		return doubleQuotes
	case s == "\n" || strings.HasSuffix(s, "\n\n"):
		return libraryStyle
	case multiline:
		return literalStyle
	case mayBeAnotherType(s):
		return styleInLibrary(s)
	case strings.IndexByte(" #,[]{}&*!|>'\"%@`", s[0]) >= 0, s == "?", strings.HasPrefix(s, "? "),
		s[len(s)-1] == ' ', s[len(s)-1] == ':', strings.Contains(s, ": "), strings.Contains(s, " #"):
		return singleQuotes
	}
	return plainStyle
}

// mayBeAnotherType reports whether s, without quotes, could be read as a number,
// a date, a boolean, null or a piece of syntax.
func mayBeAnotherType(s string) bool {
	words := []string{"y", "yes", "n", "no", "true", "false", "on", "off", "null"}
	return strings.IndexByte("+-.0123456789~<", s[0]) >= 0 ||
		len(s) <= len("false") && slices.ContainsFunc(words, func(w string) bool { return strings.EqualFold(s, w) })
}

// styleInLibrary asks the library about a string of one line.
func styleInLibrary(s string) stringStyle {
	switch text, err := yamlv2.Marshal(s); {
	case err != nil:
		return libraryStyle
	case text[0] == '"':
		return doubleQuotes
	case text[0] == '\'':
		return singleQuotes
	}
	return plainStyle
}

// isWrittenAsIs is false for control characters, and for those beyond the Basic
// Multilingual Plane, which the library escapes as well.
func isWrittenAsIs(r rune) bool { return ' ' <= r && r <= '~' || 0xA0 <= r && r < 0xFFFE }

// withEscapes returns s as it stands between double quotes.
func withEscapes(s string) string {
	const characters, names = "\x00\a\b\t\n\v\f\r\x1b\"\\", `0abtnvfre"\`
	var b strings.Builder
	for _, r := range s {
		switch i := strings.IndexRune(characters, r); {
		case i >= 0:
			b.WriteByte('\\')
			b.WriteByte(names[i])
		case isWrittenAsIs(r):
			b.WriteRune(r)
		case r == '\u0085':
			b.WriteString(`\N`)
		case r <= 0xFF:
			fmt.Fprintf(&b, `\x%02X`, r)
		case r <= 0xFFFF:
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			fmt.Fprintf(&b, `\U%08X`, r)
		}
	}
	return b.String()
}

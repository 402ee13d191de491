package yamldoc

import (
	"math/bits"
	"strings"
)

// This file looks at text eight bytes at a time. Each mask below has the high bit
// set in the bytes that match, and is exact up to the first match.

const ones, highs = 0x0101010101010101, 0x8080808080808080

// word returns the eight bytes at an offset, the first one lowest.
func word(text string, at int) uint64 {
	s := text[at : at+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

func below(w uint64, c byte) uint64 { return (w - uint64(c)*ones) &^ w & highs }
func equal(w uint64, c byte) uint64 { return below(w^uint64(c)*ones, 1) }

// first returns the index of the first byte of a mask that is not zero.
func first(mask uint64) int { return bits.TrailingZeros64(mask) / 8 }

// afterSpaces returns the first offset from at that holds no space.
func afterSpaces(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		if others := word(text, at) ^ ' '*ones; others != 0 {
			return at + first(others)
		}
	}
	for at < len(text) && text[at] == ' ' {
		at++
	}
	return at
}

// afterVerbatim returns the first offset from at that holds a quote, a backslash or a
// control character. With wide set to highs it also stops at what is not ASCII.
func afterVerbatim(text string, at int, wide uint64) int {
	for ; at+8 <= len(text); at += 8 {
		w := word(text, at)
		// Flipping one bit puts the quote next to the control characters.
		if stops := below(w^2*ones, ('"'^2)+1) | equal(w, '\\') | w&wide; stops != 0 {
			return at + first(stops)
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' && text[at]&byte(wide) == 0 {
		at++
	}
	return at
}

// afterPlain returns the first offset from at that holds a colon, a #, a tab or a line break.
func afterPlain(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		w := word(text, at)
		if stops := below(w, ' ') | equal(w, ':') | equal(w, '#'); stops != 0 {
			return at + first(stops)
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != ':' && text[at] != '#' {
		at++
	}
	return at
}

// afterQuoted returns the first offset from at that holds the quote, a line break or, within
// double quotes, a backslash.
func afterQuoted(text string, at int, quote byte) int {
	escape := quote
	if quote == '"' {
		escape = '\\'
	}
	for ; at+8 <= len(text); at += 8 {
		w := word(text, at)
		if stops := equal(w, '\n') | equal(w, quote) | equal(w, escape); stops != 0 {
			return at + first(stops)
		}
	}
	for at < len(text) && text[at] != '\n' && text[at] != quote && text[at] != escape {
		at++
	}
	return at
}

// afterPrintable returns an offset from at up to which the text has only printable
// ASCII and line feeds. Anything else is in the next 32 bytes, if it comes at all.
func afterPrintable(text string, at int) int {
	others := func(w uint64) uint64 { return w | (w + ones) | ((w^'\n'*ones)+0x7f*ones)&^(w+(0x80-' ')*ones) }
	for ; at+32 <= len(text); at += 32 {
		s := text[at : at+32]
		if (others(word(s, 0))|others(word(s, 8))|others(word(s, 16))|others(word(s, 24)))&highs != 0 {
			break
		}
	}
	return at
}

// afterHTMLSafe returns the offset of the first <, > or &, which the text must have.
func afterHTMLSafe(text string) int {
	at := 0
	for ; at+8 <= len(text); at += 8 {
		w := word(text, at)
		if stops := equal(w|2*ones, '>') | equal(w, '&'); stops != 0 { // < and > differ in one bit
			return at + first(stops)
		}
	}
	return at + strings.IndexAny(text[at:], "<>&")
}

func byteSet(members string) (set [256]bool) {
	for _, c := range []byte(members) {
		set[c] = true
	}
	return set
}

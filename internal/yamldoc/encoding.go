package yamldoc

import (
	"bytes"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
)

// Encoding records how a file was saved, so that an edit can save it the same
// way. The zero value is plain UTF-8.
type Encoding struct {
	// BOM is true of a file that opens with a byte order mark.
	BOM bool
	// UTF16 is what a PowerShell redirect writes.
	UTF16 bool
	// CR is true of a file whose lines end in a carriage return alone.
	CR bool

	order unicode.Endianness
}

const bom = "\ufeff"

func decodeText(data []byte) (string, Encoding) {
	var e Encoding
	if len(data) >= 2 {
		switch a, b := data[0], data[1]; {
		case a == 0xff && b == 0xfe, a != 0 && b == 0:
			e.UTF16, e.order = true, unicode.LittleEndian
		case a == 0xfe && b == 0xff, a == 0 && b != 0:
			e.UTF16, e.order = true, unicode.BigEndian
		}
	}
	if e.UTF16 {
		// The decoder replaces what is malformed. Such a file stays as it is,
		// to be refused as binary, since an edit could not restore it.
		decoded, err := unicode.UTF16(e.order, unicode.IgnoreBOM).NewDecoder().Bytes(data)
		if err == nil && bytes.Equal(e.Encode(string(decoded)), data) {
			data = decoded
		} else {
			e = Encoding{}
		}
	}
	// Files reach hundreds of megabytes, and New owns data: spare the copy.
	text := asText(data)
	text, e.BOM = strings.CutPrefix(text, bom)
	if !strings.Contains(text, "\n") && strings.Contains(text, "\r") {
		text, e.CR = strings.ReplaceAll(text, "\r", "\n"), true
	}
	return text, e
}

// Encode returns UTF-8 text as a file of this encoding holds it. The result is
// never nil.
func (e Encoding) Encode(text string) []byte {
	if e.CR {
		text = strings.ReplaceAll(text, "\n", "\r")
	}
	if e.BOM {
		text = bom + text
	}
	if e.UTF16 {
		// Encoding to UTF-16 replaces invalid input rather than failing.
		text, _ = unicode.UTF16(e.order, unicode.IgnoreBOM).NewEncoder().String(text)
	}
	return []byte(text)
}

// asText returns data without a copy. It must not change while the result is in use.
func asText(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// bytesOf returns text without a copy. The result must not be changed.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

package catalog

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"unsafe"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// Deferred is the value of a property that a Loader has checked, and has left in the
// text of its file.
type Deferred struct {
	// encoded is the base64 text of an olm.bundle.object.
	encoded yamldoc.Excerpt
	// metadata is where an olm.csv.metadata is written. Its install modes are kept,
	// since the rules ask for those of every bundle.
	metadata     yamldoc.Bookmark
	installModes []v1alpha1.InstallMode
}

// JSON returns the property's Value, or makes it if that is Deferred.
func (p Property) JSON() (value json.RawMessage) {
	switch d := p.Deferred; {
	case d == nil:
		return p.Value
	case d.encoded != yamldoc.Excerpt{}:
		return json.RawMessage(objectOpening + d.encoded.Text() + objectClosing)
	}
	p.Deferred.metadata.Borrow(func(n yamldoc.Node) { value = n.JSON() })
	return value
}

// same reports whether two properties have one type and the same JSON.
func (p Property) same(q Property) bool {
	if a, b := p.Deferred, q.Deferred; a != nil && b != nil && a.encoded.Text() == b.encoded.Text() && a.metadata.Same(b.metadata) {
		return true
	}
	return p.Type == q.Type && bytes.Equal(p.JSON(), q.JSON())
}

func deferMetadata(value yamldoc.Node) *Deferred {
	d := &Deferred{metadata: value.Bookmark()}
	if value.Get("installModes").Decode(&d.installModes) != nil {
		d.installModes = nil
	}
	return d
}

// soundObject returns the base64 text of an olm.bundle.object that is as opm renders
// it, and so needs no other check. For any other it returns false.
func soundObject(value yamldoc.Node) (yamldoc.Excerpt, bool) {
	data := value.Get("data")
	if data.Kind() != yamldoc.String || len(value.Fields()) != 1 {
		return yamldoc.Excerpt{}, false
	}
	const group = 4
	encoded := data.Excerpt()
	text := encoded.Text()
	if len(text) < 2*group || len(text)%group != 0 || !isBase64(text[:len(text)-group]) {
		return yamldoc.Excerpt{}, false
	}
	// Only the last group may be padded.
	ends, err := base64.StdEncoding.DecodeString(text[:group] + text[len(text)-group:])
	return encoded, err == nil && len(ends) >= group && ends[0] == '{'
}

var notBase64 = func() (table [256]byte) {
	for c := range table {
		table[c] = 1
	}
	for _, c := range "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/" {
		table[c] = 0
	}
	return table
}()

// isBase64 checks whole groups of four, several times faster than decoding them would.
func isBase64(s string) bool {
	var strays byte
	for ; len(s) >= 4; s = s[4:] {
		strays |= notBase64[s[0]] | notBase64[s[1]] | notBase64[s[2]] | notBase64[s[3]]
	}
	return strays == 0
}

// encodedBytes returns the base64 text without a copy.
func (d *Deferred) encodedBytes() []byte {
	text := d.encoded.Text()
	return unsafe.Slice(unsafe.StringData(text), len(text))
}

package catalog

import (
	"bytes"
	"encoding/json"
	"slices"
	"sync"

	"github.com/operator-framework/api/pkg/operators/v1alpha1"
	"github.com/segmentio/asm/base64"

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
	text := encoded.Bytes()
	if len(text) < 2*group || len(text)%group != 0 || !isBase64(text[:len(text)-group]) {
		return yamldoc.Excerpt{}, false
	}
	// Only the last group may be padded.
	ends, err := decodeBase64(slices.Concat(text[:group], text[len(text)-group:]))
	return encoded, err == nil && len(ends) >= group && ends[0] == '{'
}

// sampleSize is the room in which isBase64 decodes one part after another.
const sampleSize = 12 << 10

var spareSamples = sync.Pool{New: func() any { return new([sampleSize]byte) }}

// isBase64 reports whether text is whole groups of four, with no padding or line break.
func isBase64(text []byte) bool {
	sample := spareSamples.Get().(*[sampleSize]byte)
	defer spareSamples.Put(sample)
	for part := range slices.Chunk(text, base64.StdEncoding.EncodedLen(sampleSize)) {
		if n, err := base64.StdEncoding.Decode(sample[:], part); err != nil || n*4 != len(part)*3 {
			return false
		}
	}
	return true
}

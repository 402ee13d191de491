package catalog

import (
	"bytes"
	"encoding/base64"
	"strings"
	"testing"
)

// FuzzBase64 holds the fast decoder to the one that opm uses. The text is repeated, as
// short ones never reach the vector instructions.
func FuzzBase64(f *testing.F) {
	for _, end := range []string{"", "eA==", "eA=", "e\nA==", "eA==eA==", "e-_A", "\xffAAA", "AAA\r"} {
		f.Add("eyJr+/90", uint16(3), end)
		f.Add("eyJr+/90", uint16(2047), end+strings.Repeat("A", 64))
	}
	f.Fuzz(func(t *testing.T, start string, times uint16, end string) {
		text := strings.Repeat(start[:min(len(start), 16)], int(times%4096)) + end
		want, wantErr := base64.StdEncoding.DecodeString(text)
		if got, err := decodeBase64([]byte(text)); (err == nil) != (wantErr == nil) || err == nil && !bytes.Equal(got, want) {
			t.Errorf("got %d bytes and %v, want %d and %v", len(got), err, len(want), wantErr)
		}
		if want := wantErr == nil && !strings.ContainsAny(text, "=\r\n"); isBase64([]byte(text)) != want {
			t.Errorf("isBase64 is not %t", want)
		}
	})
}

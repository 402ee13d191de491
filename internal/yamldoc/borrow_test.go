package yamldoc

import (
	"bytes"
	"strings"
	"testing"
)

func TestBorrowLeavesNothingOfTheLastDocument(t *testing.T) {
	text := "a: &x 'q'\nb: [*x]\n---\na: &x \"1\"\nb:\n- *x\n- c: d\n---\na: 1\nb:\nc: e\n---\n" + strings.Repeat("- k: v\n", 3000) + "---\nz: 2\n"
	for _, doc := range New("f.yaml", []byte(text)).Docs {
		want, _ := doc.Parse()
		doc.Borrow(func(got Node, err *Error) {
			if err != nil || !bytes.Equal(got.JSON(), want.JSON()) {
				t.Errorf("got %s, %v; want %s", got.JSON(), err, want.JSON())
			}
		})
	}
}

package printable

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	letters := strings.Split("abcdefgh", "")
	for _, tt := range []struct{ got, want string }{
		{Line("größe 1"), "größe 1"},
		{Line("a\x1b[2J\n\u009b\u202eb\xff"), `a\x1b[2J\n\u009b\u202eb` + "\ufffd"},
		{Line(" \u00a0::error::a::b ##[error] ##vso[task]"), " \u00a0" + `\::error::a::b ##\[error] ##vso\[task]`},
		{Line(Line("::a\n###[")), `\::a\n###\[`},
		{Error(fmt.Errorf("open a\nb: %w; c\nd", errors.New("e\nf"))), `open a\nb: e\nf; c\nd`},
		{Error(fmt.Errorf("pull: %w", errors.Join(errors.New("a\nb"), errors.New("::c")))), `pull: a\nb` + "\n" + `\::c`},
		{Shell("widget.v1.0.0"), "widget.v1.0.0"},
		{Shell(""), "''"},
		{Shell("it's $HOME"), `'it'\''s $HOME'`},
		{Count(1, "entry"), "1 entry"},
		{Count(2, "entry"), "2 entries"},
		{Count(0, "key"), "0 keys"},
		{List(letters[:3]), "a, b and c"},
		{List(letters), "a, b, c, d, e and 3 more"},
		{Route(letters), "a -> b -> c -> (2 more) -> f -> g -> h"},
	} {
		if tt.got != tt.want {
			t.Errorf("got %q, want %q", tt.got, tt.want)
		}
	}
}

func TestClosest(t *testing.T) {
	for typed, want := range map[string]string{"stabel": "stable", "Fast": "fast", "v3": "", "nightly": "", "": ""} {
		if got, ok := Closest(typed, []string{"stable", "fast", "v1", "v2"}); ok != (want != "") || ok && got != want {
			t.Errorf("Closest(%q) = %q, %t; want %q", typed, got, ok, want)
		}
	}
}

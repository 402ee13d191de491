package mermaid

import (
	"strings"
	"testing"
)

func TestChart(t *testing.T) {
	c := New("LR")
	c.Class("new", "stroke:#080")
	var a, b ID
	c.Group("stable", "", func() { a, b = c.Node(Box, "", "1.0.0"), c.Node(Stadium, "new", "1.1.0", "head") })
	c.Edge(a, b, Thick, "<1.1.0")
	want := `flowchart LR
  classDef new stroke:#080
  subgraph n1["stable"]
    n2["1.0.0"]
    n3(["1.1.0<br>head"]):::new
  end
  n2 ==>|"#60;1.1.0"| n3
`
	if c.String() != want {
		t.Errorf("got\n%s\nwant\n%s", c, want)
	}
	for range MaxEdges {
		if !c.Fits() {
			t.Fatal("a chart within the limits does not fit")
		}
		c.Edge(a, b, Plain, "")
	}
	if c.Fits() {
		t.Error("a chart with too many edges fits")
	}
}

func TestLabelsStayText(t *testing.T) {
	for text, want := range map[string]string{
		"widget.v1.0.0-rc.1+b": "widget.v1.0.0-rc.1+b",
		"":                     " ",
		`"]-->x`:               "#34;#93;--#62;x",
		"`*a*`":                "#96;#42;a#42;#96;",
		"#35;":                 "#35;35#59;",
		"a\nb":                 "a#92;nb",
		"1. a":                 "1#46;#32;a",
		"- a":                  "#45;#32;a",
		"www.a.b":              "www#46;a#46;b",
		"direction TB":         "direction#32;TB",
		"%%{init}":             "#37;#37;#123;init#125;",
	} {
		if got := strings.Trim(label(text), `"`); got != want {
			t.Errorf("label(%q) = %q, want %q", text, got, want)
		}
	}
}

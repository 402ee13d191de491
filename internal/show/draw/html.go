package draw

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the style sheet and script
	"encoding/base64"
	"encoding/json"
	"io"

	"github.com/olmgraph/olmgraph/catalog/route"
	"github.com/olmgraph/olmgraph/graph"
	"github.com/olmgraph/olmgraph/internal/base/printable"
)

var (
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// pageHead's policy lets the page load nothing, and run only its own script.
const pageHead = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-%s'">
<title>Upgrade graph of %s</title>
<style>
%s</style>
</head>
<body>
`

func writeHTML(w io.Writer, pictures []*Picture, _ Terminal) error {
	out := svgWriter{Writer: bufio.NewWriter(w), live: true}
	title := printable.Count(len(pictures), "package")
	if len(pictures) == 1 {
		title = pictures[0].name
	}
	sum := sha256.Sum256([]byte(pageJS))
	out.printf(pageHead, base64.StdEncoding.EncodeToString(sum[:]), markup(title), pictureCSS+pageCSS)
	out.printf(`<svg id="arrowheads" width="0" height="0" aria-hidden="true">`)
	out.arrowheads()
	out.printf("</svg>\n")
	if len(pictures) > 1 {
		out.printf("<header><label for=\"package\">Package</label><select id=\"package\">\n")
		for _, p := range pictures {
			out.printf("<option>%s</option>\n", markup(p.name))
		}
		out.printf("</select></header>\n")
	}
	out.printf("<main>\n")
	for _, p := range pictures {
		s := newSheet(p, margin)
		out.onward = onwardOf(p)
		legs, err := json.Marshal(out.onward.legs)
		if err != nil {
			return err
		}
		out.printf(`<section data-legs="%s">`, markup(string(legs)))
		out.open(s.right+margin, s.bottom+margin, "Upgrade graph of "+p.name)
		out.sheet(s)
		out.printf("</svg></section>\n")
	}
	out.printf("</main>\n<footer>\n<div id=\"path\" aria-live=\"polite\"><p>Click a version to see the path that OLM takes from it.</p></div>\n")
	key := legendOf(pictures).entries()
	out.open(key.width()+2*margin, key.height()+margin, "Legend")
	out.legend(key, 12)
	out.printf("</svg>\n</footer>\n<script>%s</script>\n</body>\n</html>\n", pageJS)
	return out.Flush()
}

// onward is the way onward from every node of a picture, for the page's script.
// Ways that meet share their legs, so the page grows linearly.
type onward struct {
	legs   []pageLeg
	byNode map[*node]pageWay
}

// pageWay begins with a change of channel on the bundle named from.
type pageWay struct {
	from  string
	first int // an index of legs
}

// pageLeg is a route.Leg whose Next is an index, or none.
type pageLeg struct {
	Bundle  string     `json:"bundle"`
	Channel string     `json:"channel"`
	Via     graph.Edge `json:"via"`
	Early   bool       `json:"early,omitempty"`
	Next    int        `json:"next"`
}

func onwardOf(p *Picture) onward {
	o := onward{legs: []pageLeg{}, byNode: map[*node]pageWay{}}
	var legs []*route.Leg
	indexes := map[*route.Leg]int{nil: none}
	for _, l := range p.lanes {
		for row := range l.nodes {
			n := &l.nodes[row]
			if l.chain == nil || n.marks.has(versionless) {
				continue
			}
			way, ok := p.routes.Onward(n.bundle, l.chain.Name)
			if !ok {
				continue
			}
			for leg := way.First; ; leg = leg.Next {
				if _, listed := indexes[leg]; listed {
					break
				}
				indexes[leg] = len(legs)
				legs = append(legs, leg)
			}
			o.byNode[n] = pageWay{shown(way.From.Name), indexes[way.First]}
		}
	}
	for _, leg := range legs {
		o.legs = append(o.legs, pageLeg{shown(leg.Bundle), shown(leg.Channel), leg.Via, leg.Early, indexes[leg.Next]})
	}
	return o
}

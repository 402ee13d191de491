package draw

import (
	"bufio"
	"crypto/sha256"
	_ "embed" // for the style sheet and script
	"encoding/base64"
	"io"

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
		out.printf("<section>")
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

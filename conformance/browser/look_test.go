//go:build browser

package browser

// This file reads the page as a person would: by what is visible, and where.

import (
	"fmt"
	"strings"
)

// node is an expression for the version with that label, in a channel of the package in view.
func node(channel, label string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(".shown .node")].find(n => n.closest(".lane").dataset.channel === %q && n.querySelector(".label").textContent === %q)`, channel, label)
}

// first is an expression for the first visible element that matches a selector.
func first(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].find(e => e.checkVisibility())`, selector)
}

// texts returns the text of each visible element that matches a selector, on one line.
func (b *tab) texts(selector string) []string {
	b.t.Helper()
	return eval[[]string](b, fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility())
		.map(e => (e.innerText ?? e.textContent).replace(/\s+/g, " ").trim())`, selector))
}

func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(b.texts(selector), " | ")
}

// says checks that the visible text under a selector has each of the phrases.
func (b *tab) says(selector string, phrases ...string) {
	b.t.Helper()
	text := b.text(selector)
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			b.t.Errorf("%s lacks %q: %s", selector, phrase, text)
		}
	}
}

func (b *tab) style(element, property string) string {
	b.t.Helper()
	return eval[string](b, fmt.Sprintf(`getComputedStyle(%s).getPropertyValue(%q)`, element, property))
}

// inView reports whether the element lies within the window, with nothing over its top or bottom.
func (b *tab) inView(element string) bool {
	b.t.Helper()
	return eval[bool](b, `(e => {
		const r = e.getBoundingClientRect();
		const shows = y => e.contains(document.elementFromPoint(r.x + r.width / 2, y));
		return r.left >= 0 && r.right <= innerWidth + 1 && shows(r.top + 3) && shows(r.bottom - 3);
	})(`+element+`)`)
}

// lit returns the nodes that are not dimmed, and for each line that is not, the
// nodes at which it begins and ends, with ! if it is drawn as a fault.
func (b *tab) lit() (nodes, lines string) {
	b.t.Helper()
	seen := eval[[2]string](b, `(() => {
		const nodes = [...document.querySelectorAll(".shown .node")];
		const label = n => n.querySelector(".label").textContent;
		const bright = e => getComputedStyle(e).opacity === "1";
		const beside = (line, length) => {
			const p = line.getPointAtLength(length);
			return nodes.filter(n => {
				const r = n.querySelector("rect").getBBox();
				return p.x > r.x - 8 && p.x < r.x + r.width + 8 && p.y > r.y - 8 && p.y < r.y + r.height + 8;
			}).map(label);
		};
		return [
			nodes.filter(n => bright(n.parentNode)).map(n => n.closest(".lane").dataset.channel + "/" + label(n)).sort().join(" "),
			[...document.querySelectorAll(".shown .sheet .edge")].filter(bright)
				.map(e => beside(e, 0) + (e.matches(".fault") ? "!" : ">") + beside(e, e.getTotalLength())).join(" "),
		];
	})()`)
	return seen[0], seen[1]
}

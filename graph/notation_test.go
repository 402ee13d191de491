package graph

import (
	"flag"
	"os"
	"strings"
	"testing"
)

// TestMain makes the property tests repeatable. -rapid.seed overrides the seed.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// named returns the bundle that is named after its version.
func named(version string) Bundle {
	v, err := ParseVersion(version, "")
	if err != nil {
		panic(err)
	}
	return Bundle{Name: version, Version: v}
}

// release reads "VERSION [@CHANNEL] [r=NAME] [s=NAME] [range RANGE]", in which
// channels and skips may repeat.
func release(text string) Release {
	text, skipRange, _ := strings.Cut(text, " range ")
	words := strings.Fields(text)
	r := Release{Bundle: named(words[0]), SkipRange: strings.TrimSpace(skipRange)}
	for _, word := range words[1:] {
		switch word[0] {
		case '@':
			r.Channels = append(r.Channels, word[1:])
		case 'r':
			r.Replaces = word[2:]
		case 's':
			r.Skips = append(r.Skips, word[2:])
		}
	}
	return r
}

// releases reads a list of them, parted by semicolons.
func releases(text string) []Release {
	var all []Release
	for item := range strings.SplitSeq(text, ";") {
		all = append(all, release(item))
	}
	return all
}

// chainOf returns the one channel that has the releases as its entries.
func chainOf(all []Release) *Chain {
	p := Package{Channels: []Channel{{Name: "c"}}}
	for _, r := range all {
		p.Bundles = append(p.Bundles, r.Bundle)
		p.Channels[0].Entries = append(p.Channels[0].Entries, Entry{r.Name, r.Replaces, r.Skips, r.SkipRange})
	}
	return New(p).Chain("c")
}

// written is the inverse of releases, with a line for each channel.
func written(channels []Channel) string {
	var lines []string
	for _, c := range channels {
		var items []string
		for _, e := range c.Entries {
			item := e.Name
			if e.Replaces != "" {
				item += " r=" + e.Replaces
			}
			for _, name := range e.Skips {
				item += " s=" + name
			}
			if e.SkipRange != "" {
				item += " range " + e.SkipRange
			}
			items = append(items, item)
		}
		lines = append(lines, c.Name+": "+strings.Join(items, "; "))
	}
	return strings.Join(lines, "\n")
}

package config

import (
	"strings"

	"github.com/operator-framework/operator-registry/alpha/declcfg"

	"github.com/olmgraph/olmgraph/catalog"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// withdrawal is an item of withdrawn in its long form. The short one is the
// bundle alone.
type withdrawal struct {
	Bundle   string       `json:"bundle"`
	Reason   string       `json:"reason"`
	Version  yamldoc.Text `json:"version"`
	Channels []string     `json:"channels"`
}

func (c *checker) readWithdrawal(item yamldoc.Node) catalog.Withdrawal {
	var w withdrawal
	var ok bool
	if item.Kind() == yamldoc.Map {
		ok = c.decode(item, &w)
	} else {
		ok = c.decode(item, &w.Bundle)
	}
	if ok && w.Bundle == "" {
		c.fail(item, "this withdrawal names no bundle", "give its name or version as bundle")
	}
	parsed(c, w.Version, nil, parseVersion)
	return catalog.Withdrawal{Name: w.Bundle, Version: strings.TrimPrefix(w.Version.Value, "v"), Channels: w.Channels, Reason: w.Reason, Pos: item.Pos()}
}

// deprecation is an item of deprecations.
type deprecation struct {
	Channel string `json:"channel"`
	Bundle  string `json:"bundle"`
	Message string `json:"message"`
}

func (c *checker) readDeprecation(item yamldoc.Node) catalog.Deprecation {
	var written deprecation
	ok := c.decode(item, &written)
	d := catalog.Deprecation{Schema: declcfg.SchemaPackage, Message: written.Message, Pos: item.Pos()}
	switch channel, bundle := item.Get("channel"), item.Get("bundle"); {
	case channel.Exists() && bundle.Exists():
		c.fail(item, "a deprecation is of a channel or of a bundle, not both", "make two of it")
	case channel.Exists():
		d.Schema, d.Name, d.Pos = declcfg.SchemaChannel, written.Channel, channel.Pos()
	case bundle.Exists():
		d.Schema, d.Name, d.Pos = declcfg.SchemaBundle, written.Bundle, bundle.Pos()
	}
	if ok && strings.TrimSpace(d.Message) == "" {
		c.fail(item, "this deprecation has no message", "add one that tells users what to do")
	}
	return d
}

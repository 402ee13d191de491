package config

import (
	"fmt"
	"strings"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/oci"
	"github.com/olmgraph/olmgraph/internal/rules"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// RuleSettings are the keys that adjust what is reported about a catalog.
type RuleSettings struct {
	// Rules maps IDs to error, warning, note, on or off.
	Rules  yamldoc.Node   `json:"rules"`
	Ignore []yamldoc.Node `json:"ignore"`
	// AllowedRegistries turns on the rule that it is for.
	AllowedRegistries []yamldoc.Text `json:"allowedRegistries"`
	// OLM is v0, or v1 for the rules of OLM v1 as well.
	OLM yamldoc.Text `json:"olm"`

	lint lint.Options
}

// LintOptions returns the settings as package lint takes them.
func (s *RuleSettings) LintOptions() lint.Options { return s.lint }

func (s *RuleSettings) checkRules(c *checker) {
	if kind := s.Rules.Kind(); kind > yamldoc.Null && kind != yamldoc.Map {
		c.fail(s.Rules, fmt.Sprintf("rules must be a mapping, not %s", kind), "write each as RULE: SEVERITY")
	}
	s.lint.Severities = map[string]finding.Severity{}
	for _, f := range s.Rules.Fields() {
		r, known := c.findRule(f.Key)
		// YAML reads an unquoted on or off as a boolean.
		switch level := f.Value.Resolved(); level {
		case "off", "false":
			s.lint.Ignore = append(s.lint.Ignore, lint.Ignore{Rule: f.Name})
		case "on", "true":
			if known && r.OptIn {
				s.lint.Severities[f.Name] = r.Severity
			}
		case string(finding.Error), string(finding.Warning), string(finding.Note):
			s.lint.Severities[f.Name] = finding.Severity(level)
		default:
			c.fail(f.Value, fmt.Sprintf("%q is not a severity", level), "write error, warning, note, on or off")
		}
	}
	for _, item := range s.Ignore {
		s.readIgnore(c, item)
	}
	s.readAllowedRegistries(c)
	s.lint.OLMv1 = s.OLM.Value == "v1"
	if s.OLM.Node.Exists() && !s.lint.OLMv1 && s.OLM.Value != "v0" {
		c.fail(s.OLM.Node, fmt.Sprintf("%q is no version of OLM", s.OLM.Value), "write v0, or v1 to turn on the rules of OLM v1 as well")
	}
}

func (s *RuleSettings) readAllowedRegistries(c *checker) {
	const rule, fix = "registry-not-allowed", "write allowedRegistries: [example.com, quay.io/team]"
	for _, item := range s.AllowedRegistries {
		scope := strings.TrimSuffix(item.Value, "/")
		if !oci.HasRegistry(scope + "/x") {
			c.fail(item.Node, fmt.Sprintf("%q is not a registry, nor a namespace or repository with its registry", item.Value), fix)
		}
		s.lint.AllowedRegistries = append(s.lint.AllowedRegistries, scope)
	}
	list, on := c.root.Field("allowedRegistries"), s.lint.Severities[rule] != ""
	switch {
	case len(s.AllowedRegistries) == 0 && on:
		c.fail(s.Rules.Field(rule).Key, rule+" is on, but no registry is listed", fix)
	case len(s.AllowedRegistries) == 0 && list.Key.Exists():
		c.fail(list.Key, "allowedRegistries lists no registry", "list one, or delete the key")
	case len(s.AllowedRegistries) > 0 && !on:
		s.lint.Severities[rule] = rules.Must(rule).Severity
	}
}

// ignore is an item of the list of that name.
type ignore struct {
	Rule    yamldoc.Text `json:"rule"`
	Package string       `json:"package"`
	Channel string       `json:"channel"`
	Bundle  string       `json:"bundle"`
	Reason  string       `json:"reason"`
}

func (s *RuleSettings) readIgnore(c *checker, item yamldoc.Node) {
	var i ignore
	switch ok := c.decode(item, &i); {
	case !ok:
	case i.Rule.Value == "":
		c.fail(item, "this does not say which rule to ignore", "add a rule key")
	case strings.TrimSpace(i.Reason) == "":
		c.fail(item, fmt.Sprintf("this gives no reason for ignoring %s", i.Rule.Value), "add a reason key, for whoever reads it next")
	default:
		c.findRule(i.Rule.Node)
		s.lint.Ignore = append(s.lint.Ignore, lint.Ignore{Rule: i.Rule.Value, Package: i.Package, Channel: i.Channel, Bundle: i.Bundle})
	}
}

func (c *checker) findRule(id yamldoc.Node) (*rules.Rule, bool) {
	r, ok := rules.Lookup(id.Text())
	if !ok {
		fix := "olmgraph explain lists them"
		if likely, ok := printable.Closest(id.Text(), rules.IDs()); ok {
			fix = "write " + likely
		}
		c.fail(id, fmt.Sprintf("there is no rule %q", id.Text()), fix)
	}
	return r, ok
}

package report

import (
	"cmp"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// The part of SARIF 2.1.0 that findings need. Section numbers below are those
// of the OASIS standard.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
		// Invocations is only there to say what was not checked (3.20.21).
		Invocations []sarifInvocation `json:"invocations,omitempty"`
		Properties  struct {
			Checked finding.Checked `json:"checked"`
		} `json:"properties"`
	}
	sarifInvocation struct {
		Successful    bool                `json:"executionSuccessful"`
		Notifications []sarifNotification `json:"toolExecutionNotifications"`
	}
	sarifNotification struct {
		Level   finding.Severity `json:"level"`
		Message sarifText        `json:"message"`
	}
	sarifDriver struct {
		Name    string      `json:"name"`
		Version string      `json:"version,omitempty"`
		Rules   []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription,omitzero"`
		FullDescription  sarifText `json:"fullDescription,omitzero"`
		Help             sarifText `json:"help,omitzero"`
		Configuration    struct {
			Level finding.Severity `json:"level"`
		} `json:"defaultConfiguration,omitzero"`
	}
	sarifText struct {
		Text     string `json:"text"`
		Markdown string `json:"markdown,omitempty"`
	}
	sarifResult struct {
		RuleID        string            `json:"ruleId"`
		RuleIndex     int               `json:"ruleIndex"`
		Level         finding.Severity  `json:"level"`
		Message       sarifText         `json:"message"`
		Locations     []sarifLocation   `json:"locations"`
		Fingerprints  map[string]string `json:"partialFingerprints"`
		BaselineState string            `json:"baselineState,omitempty"`
	}
	sarifLocation struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region sarifRegion `json:"region,omitzero"`
		} `json:"physicalLocation"`
	}
	sarifRegion struct {
		StartLine   int `json:"startLine"`
		StartColumn int `json:"startColumn,omitempty"`
		EndColumn   int `json:"endColumn,omitempty"`
	}
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

func sarif(w io.Writer, r Report) error {
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	driver := sarifDriver{Name: "olmgraph", Version: r.Version, Rules: []sarifRule{}}
	// Either every result has a baselineState or none has (3.27.24).
	baseline := r.Impact != nil || slices.ContainsFunc(r.Findings, func(f finding.Finding) bool { return f.Preexisting })
	places, seen, indexes := places{}, fingerprints{}, map[string]int{}
	for _, f := range r.Findings {
		if _, ok := indexes[f.Rule]; !ok {
			indexes[f.Rule], driver.Rules = len(driver.Rules), append(driver.Rules, describeRule(f.Rule))
		}
		at := places.of(f.File)
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: indexes[f.Rule], Level: f.Severity, Message: sarifText{Text: sarifLiteral(explanation(f))},
			Locations: []sarifLocation{sarifLocate(f.Position, at)}, Fingerprints: map[string]string{"olmgraph/v1": seen.next(f, at)},
		}
		if f.Preexisting {
			result.BaselineState = "unchanged"
		} else if baseline {
			result.BaselineState = "new"
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver, run.Properties.Checked = driver, r.Checked
	var gaps []sarifNotification
	for _, gap := range Gaps(r.Checked) {
		gaps = append(gaps, sarifNotification{finding.Note, sarifText{Text: sarifLiteral(printable.Line(gap))}})
	}
	if len(gaps) > 0 {
		run.Invocations = []sarifInvocation{{Successful: true, Notifications: gaps}}
	}
	return JSON(w, sarifLog{sarifSchema, "2.1.0", []sarifRun{run}})
}

func describeRule(id string) sarifRule {
	described := sarifRule{ID: id}
	if rule, ok := rules.Lookup(id); ok {
		full := sarifBraces.Replace(strings.TrimSpace(rule.Summary + "\n\n" + rule.Doc))
		help := full + "\n\nFor an example, run `olmgraph explain " + id + "`."
		described.ShortDescription.Text = sarifBraces.Replace(rule.Summary)
		described.FullDescription, described.Help = described.ShortDescription, sarifText{help, help}
		described.Configuration.Level = rule.Severity
	}
	return described
}

var (
	sarifBraces   = strings.NewReplacer("{", "{{", "}", "}}")
	sarifBrackets = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`)
)

// sarifLiteral keeps text from being read as a placeholder (3.11.5) or a link (3.11.6).
func sarifLiteral(text string) string {
	if strings.Contains(text, "](") {
		text = sarifBrackets.Replace(text)
	}
	return sarifBraces.Replace(text)
}

func sarifLocate(pos finding.Position, at place) sarifLocation {
	var l sarifLocation
	uri := url.URL{Path: cmp.Or(at.path, ".")}
	if filepath.IsAbs(at.path) {
		uri.Scheme, uri.Path = "file", "/"+strings.TrimPrefix(at.path, "/")
	}
	l.Physical.Artifact.URI = strings.NewReplacer("[", "%5B", "]", "%5D").Replace(uri.String())
	if l.Physical.Region.StartLine = pos.Line; pos.Line > 0 && pos.Column > 0 {
		l.Physical.Region = sarifRegion{pos.Line, pos.Column, pos.Column + max(pos.Width, 1)}
	}
	return l
}

package lint

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
)

// reach is how much of a package a misspelt word takes away.
type reach int

const (
	inPackage reach = iota
	inChannel
	inBundle
)

// symptom is an error that follows from a word being missed.
type symptom struct {
	of    *check
	reach reach
}

// symptoms lists, by the key, schema or property type that was meant, the
// errors that its misspelling causes.
var symptoms = map[string][]symptom{
	"replaces":       {{multipleHeads, inChannel}},
	"skips":          {{multipleHeads, inChannel}},
	"defaultChannel": {{defaultChannel, inPackage}},
	"entries":        {{emptyChannel, inChannel}, {unlistedBundle, inPackage}},
	"name":           {{missingName, inPackage}, {unlistedBundle, inPackage}, {missingBundle, inPackage}, {defaultChannel, inPackage}},
	"package":        {{missingPackage, inPackage}},
	"image":          {{missingImage, inBundle}},
	"properties":     {{packageProperty, inBundle}},
	"type":           {{packageProperty, inBundle}},
	"packageName":    {{packageProperty, inBundle}},
	"version":        {{invalidVersion, inBundle}},
	"message":        {{invalidDeprecation, inPackage}},
	"olm.package":    {{missingPackage, inPackage}, {packageProperty, inBundle}},
	"olm.channel":    {{emptyChannel, inPackage}, {unlistedBundle, inPackage}, {defaultChannel, inPackage}},
	"olm.bundle":     {{missingBundle, inBundle}},
}

// echo identifies the errors of one rule in one part of a package.
type echo struct{ rule, pkg, channel, bundle string }

func echoOf(rule string, r reach, f *finding.Finding) echo {
	e := echo{rule: rule, pkg: f.Package}
	switch r {
	case inChannel:
		e.channel = f.Channel
	case inBundle:
		e.bundle = f.Bundle
	}
	return e
}

// dropEchoes reports each misspelling once: the errors that it causes go, and
// it becomes an error in their place.
func dropEchoes(results []finding.Finding) []finding.Finding {
	causes := map[echo][]*finding.Finding{}
	for i := range results {
		r := &results[i]
		if (r.Rule == "unknown-key" || r.Rule == "unknown-schema") && len(r.Edits) > 0 {
			for _, s := range symptoms[r.Edits[0].Value] {
				e := echoOf(s.of.rule, s.reach, r)
				causes[e] = append(causes[e], r)
			}
		}
	}
	if len(causes) == 0 {
		return results
	}
	for i := range results {
		r := &results[i]
		for _, reach := range []reach{inPackage, inChannel, inBundle} {
			for _, cause := range causes[echoOf(r.Rule, reach, r)] {
				if !cause.Refused {
					cause.Severity, cause.Refused = finding.Error, true
					cause.Detail += fmt.Sprintf(" So %s, and opm rejects the catalog.", r.Message)
				}
				r.Rule = ""
			}
		}
	}
	return slices.DeleteFunc(results, func(r finding.Finding) bool { return r.Rule == "" })
}

package manifests

import (
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/base/printable"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// pairsToStrip returns the CSVs that can go, each with its Subscription, and what
// is wrong with the others. A CSV is paired in the overlays that render it. If
// none of those has its Subscription, it is paired among the files as written.
func (m *Manifests) pairsToStrip(opts Options) ([]pair, []finding.Finding, finding.Checked) {
	unused := slices.DeleteFunc(slices.Clone(m.unlisted), cannotBePatch)
	editable := map[*objects.File]bool{}
	for _, f := range m.files {
		editable[f] = true
	}
	for _, f := range slices.Concat(m.patches, unused) {
		delete(editable, f)
	}
	packages := opts.packagesByBundle()
	written := divide(slices.DeleteFunc(slices.Clone(m.files), func(f *objects.File) bool { return !editable[f] || isKustomization(f) }))
	overlays := slices.DeleteFunc(slices.Clone(m.sets), func(s *set) bool { return s.overlay == "" })

	pairedInOverlay := map[*objects.Object]bool{}
	for _, s := range overlays {
		for _, p := range s.pairs(packages) {
			pairedInOverlay[p.csv.source()] = pairedInOverlay[p.csv.source()] || len(p.subs) > 0
		}
	}
	all := overlayFindings{findings: m.loadFindings()}
	pinned := map[*objects.Object]object{}
	var pairs []pair
	for _, s := range slices.Concat(overlays, written) {
		var own []pair
		var findings []finding.Finding
		for _, p := range s.pairs(packages) {
			obstacles := p.obstacles(editable)
			findings = append(findings, obstacles...)
			if pairedInOverlay[p.csv.source()] == (s.overlay != "") && finding.Count(obstacles, finding.Error) == 0 {
				own = append(own, p)
			}
		}
		sound, problems := judgePairs(s, own, pinned)
		pairs = append(pairs, sound...)
		// A doubt is no reason to go ahead with an edit, so errors stay errors.
		all.add(&set{all: s.all, overlay: s.overlay}, append(findings, problems...))
	}
	sets := m.sets
	if len(sets) == 0 {
		sets = written
	}
	checked := m.checked(opts, sets, unused)
	checked.Bundles = len(csvNames(slices.Concat(overlays, written)))
	return pairs, all.list(), checked
}

// cannotBePatch reports whether a file that no kustomization lists is sure to hold
// manifests, and is no patch that has been left behind.
func cannotBePatch(f *objects.File) bool {
	return !slices.ContainsFunc(f.Objects, func(o *objects.Object) bool {
		lacks := func(key string) bool { return !o.Node.Get("spec", key).Exists() }
		return o.Is(objects.OLMGroup, kindCSV) && (lacks("version") || lacks("install")) ||
			o.Is(objects.OLMGroup, kindSubscription) && (lacks("name") || lacks("source"))
	})
}

// obstacles says why a CSV of an overlay cannot simply go. Only the editable files
// may be changed.
func (p pair) obstacles(editable map[*objects.File]bool) (findings []finding.Finding) {
	if p.csv.rendered == nil {
		return nil
	}
	report := func(rule string, severity finding.Severity, message, detail, fix string) {
		f := p.csv.finding(rule, severity, message)
		f.Bundle, f.Detail, f.Fix = p.csv.Name, detail, fix
		findings = append(findings, f)
	}
	changed := []object{p.csv}
	if len(p.subs) == 1 && p.subs[0].spec("startingCSV") == "" {
		changed = append(changed, p.subs[0])
	}
	for _, o := range changed {
		if o.source() == nil || !editable[o.file] {
			report(yamldoc.RuleUneditable, finding.Error, fmt.Sprintf("stripping %s would change %s, which is not among the manifests given", p.csv.Name, o.file.Path),
				"", "strip a folder that holds both the overlay and its bases; if the file is a bundle's, take it out of the kustomization")
			break
		}
	}
	for _, patch := range p.csv.rendered.Patches() {
		severity, detail := finding.Warning, "Once OLM installs the CSV, the patch has no effect on it."
		if patch.Required {
			severity, detail = finding.Error, "Without the CSV, the kustomization would not render."
		}
		report(ruleStaleFile, severity, fmt.Sprintf("%s is patched at %s", p.csv.Name, patch.At.Location()), detail,
			"move what the patch sets to the Subscription's spec.config, and remove the patch")
	}
	return findings
}

// judgePairs returns the pairs that can be stripped, and what is wrong with the
// others. pinned gives the CSV of each Subscription that has one so far.
func judgePairs(s *set, pairs []pair, pinned map[*objects.Object]object) (sound []pair, findings []finding.Finding) {
	others := describe(s.ofKind(objects.OLMGroup, kindSubscription))
	for _, p := range pairs {
		if len(p.subs) != 1 {
			findings = append(findings, unpaired(s, p, others))
			continue
		}
		sub := p.subs[0]
		first, taken := pinned[sub.source()]
		switch start := sub.spec("startingCSV"); {
		case start == "" && taken && first.source().Name != p.csv.source().Name:
			f := p.csv.finding(ruleAmbiguousSubscription, finding.Error,
				fmt.Sprintf("%s and %s both belong to Subscription %s, which has no startingCSV", first.Name, p.csv.Name, sub.fullName()))
			f.Fix = "set spec.startingCSV at " + sub.location() + " to the release that the manifests start"
			findings = append(findings, f)
			continue
		case start != "" && start != p.csv.Name:
			f := sub.finding(ruleStartingCSVDiffers, finding.Warning,
				fmt.Sprintf("the Subscription starts at %s, but the CSV beside it is %s", start, p.csv.Name), "spec", "startingCSV")
			f.Detail, f.Fix = "OLM installs the startingCSV, whichever release the other manifests are from.", "set startingCSV to "+p.csv.Name+", unless the difference is meant"
			f.Package, f.Bundle = sub.spec("name"), p.csv.Name
			findings = append(findings, f)
		}
		if sub.spec("startingCSV") == "" {
			pinned[sub.source()] = p.csv
		}
		sound = append(sound, p)
	}
	return sound, findings
}

// describe names Subscriptions in a sentence.
func describe(subs []object) string {
	names := make([]string, len(subs))
	for i, sub := range subs {
		names[i] = fmt.Sprintf("%s (package %s)", sub.fullName(), sub.spec("name"))
	}
	return printable.List(names)
}

// unpaired explains why a CSV has no Subscription, or several. others describes those of the set.
func unpaired(s *set, p pair, others string) finding.Finding {
	f := p.csv.finding(ruleNoSubscription, finding.Error, "no Subscription would bring back "+p.csv.Name)
	f.Bundle = p.csv.Name
	switch {
	case len(p.subs) > 1:
		f.Rule, f.Message = ruleAmbiguousSubscription, fmt.Sprintf("%s could belong to any of %d Subscriptions", p.csv.Name, len(p.subs))
		f.Detail = "They are " + describe(p.subs) + "."
		f.Fix = "make it the startingCSV of exactly one of them, or give the CSV its namespace"
	case s.partial:
		f.Detail = "There may be one in what could not be read."
	case others != "":
		f.Detail = "Without its CSV, OLM would not install this operator. By namespace, startingCSV and package, it does not match " + others + "."
		f.Fix = "if one of those is its Subscription, put both in one namespace and set startingCSV: " + p.csv.Name + "; otherwise add a Subscription"
	default:
		f.Detail = "Without its CSV, OLM would not install this operator."
		f.Fix = "add a Subscription to its package, or name the file that has one on the command line too"
	}
	return f
}

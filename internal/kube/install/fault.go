package install

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/openshift"
)

// The rules of this package. Each has a page in internal/rules.
const (
	RuleImmutable         = "immutable-field"
	RuleMissingAccount    = "missing-service-account"
	RuleMissingReference  = "missing-reference"
	RuleConversionService = "conversion-service"
	RuleUndeclaredAPI     = "undeclared-api"
	RuleUnsupportedKind   = "unsupported-kind"
	RuleMalformed         = "malformed-object"
	RuleRemovedAPI        = "removed-api"
	RuleMinKube           = "min-kube-version"
	RuleTooLarge          = "bundle-too-large"
	RuleArchLabel         = "arch-label-missing"
	RuleVersionsDisagree  = "crd-versions-disagree"
	RuleEmptyImage        = "empty-image"
	RuleUntaggedImage     = "untagged-image"
	RuleUnrelatedImage    = "related-image-missing"
	RuleValidator         = "bundle-validator"
	ruleStoredVersion     = "stored-version-dropped"
)

// Fault is one thing that is wrong with a bundle or an upgrade.
type Fault struct {
	Rule string
	// Severity holds for a release that can still be changed. It is an error only
	// if the install fails on every cluster.
	Severity finding.Severity
	// What follows the name of the bundle or upgrade in a message. It is the same
	// for each bundle that has the fault.
	What   string
	Detail string
	// Fix says what the bundle's author can change.
	Fix string
	// Missing is the object that a pod needs and nothing makes, if that is the fault.
	Missing Ref

	// escape describes a later release that clusters could upgrade to in spite of
	// the fault. It is empty if only undoing the change helps.
	escape string
	place
}

// place is where a fault is.
type place struct {
	// in is the object at fault, and field is a path in it.
	in    *Object
	field string
	// pos is for a fault that is in no object.
	pos finding.Position
}

// Finding returns the fault as a finding about the subject, such as a bundle's name.
// An object that is only inline gives it no position.
func (f Fault) Finding(subject string) finding.Finding {
	found := finding.Finding{Rule: f.Rule, Severity: f.Severity, Message: subject + " " + f.What, Position: f.pos, Detail: f.Detail, Fix: f.Fix}
	if f.in != nil {
		found.Position = f.in.source.Pos(f.in.path + "." + cmp.Or(f.field, f.in.nameField()))
	}
	return found
}

func (o *Object) nameField() string {
	if o.path != "" {
		return "name"
	}
	return "metadata.name"
}

func (o *Object) String() string { return o.kind + " " + o.name }

// item returns the path of an item of a list.
func item(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// Platform is the versions of OpenShift that a catalog serves, oldest first. It
// is empty if they are not known, and the cluster may then be any Kubernetes.
type Platform []openshift.Version

// Faults returns what is wrong with the bundle, as far as its objects are at hand.
func (s *Set) Faults(p Platform) []Fault {
	switch {
	case !s.AtHand():
		return slices.Concat(s.minKubeFaults(p), s.imageFaults())
	case s.csv.err != nil:
		return []Fault{malformed(s.csv)}
	}
	faults := slices.Concat(s.objectFaults(p), s.minKubeFaults(p), s.sizeFaults(), s.archFaults(), s.crdFaults(), s.imageFaults())
	if s.partial {
		return faults
	}
	return slices.Concat(faults, s.referenceFaults(), s.conversionFaults(), s.validatorFaults())
}

// Failures returns what will keep OLM from installing a bundle, as errors, and what
// may, as warnings. From is the bundle that it upgrades, or nil. Those of the
// upgrade come first, and there are ofUpgrade of them. On is the cluster's version of
// OpenShift, if that is known.
func Failures(from, to *Set, on ...openshift.Version) (faults []Fault, ofUpgrade int) {
	if from != nil {
		faults = upgradeFailures(from, to)
	}
	ofUpgrade = len(faults)
	for _, f := range to.Faults(on) {
		switch {
		case f.Severity == finding.Note, f.Rule == RuleUntaggedImage, f.Rule == RuleUnrelatedImage:
			continue
		case f.Rule == RuleValidator && f.Severity == finding.Warning:
			continue
		case f.Rule == RuleRemovedAPI && len(on) == 0:
			f.Severity = finding.Warning // an old cluster still has the API
		}
		faults = append(faults, f)
	}
	return faults, ofUpgrade
}

func upgradeFailures(from, to *Set) []Fault {
	return append(Upgrade(from, to), droppedStorage(from, to)...)
}

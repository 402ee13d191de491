package lint_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/olmgraph/olmgraph/catalog/lint"
	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/rules"
)

// everySetting returns each thing that the settings can say about a rule.
func everySetting(rule string) []lint.Options {
	all := []lint.Options{{}, {Ignore: []lint.Ignore{{Rule: rule}}}}
	for _, s := range []finding.Severity{finding.Error, finding.Warning, finding.Note} {
		all = append(all, lint.Options{Severities: map[string]finding.Severity{rule: s}})
	}
	return all
}

func TestAdjustTwice(t *testing.T) {
	for _, rule := range rules.All() {
		for _, o := range everySetting(rule.ID) {
			for _, refused := range []bool{false, true} {
				f := finding.Finding{Rule: rule.ID, Severity: rule.Severity, Message: "m", Refused: refused}
				once := o.Adjust([]finding.Finding{f})
				if diff := cmp.Diff(once, o.Adjust(once)); diff != "" {
					t.Errorf("%s under %+v changes again:\n%s", rule.ID, o, diff)
				}

				// It makes no difference when a finding is found to be old.
				f.Preexisting = true
				old := o.Adjust([]finding.Finding{f})
				finding.MarkPreexisting(once, once)
				if diff := cmp.Diff(old, o.Adjust(once)) + cmp.Diff(old, o.Adjust(old)); diff != "" {
					t.Errorf("pre-existing %s under %+v:\n%s", rule.ID, o, diff)
				}
			}
		}
	}
}

func TestUndoneWorkNeverPasses(t *testing.T) {
	for rule := range strings.FieldsSeq(`unreadable syntax field-type invalid-config invalid-bundle invalid-template image-unavailable
		duplicate-name unlisted-bundle invalid-image empty-catalog nothing-to-check invalid-kustomization published-unreadable
		changed-scalar uneditable source-missing channel-emptied withdrawn-bundle withdrawn-head a-rule-of-the-caller`) {
		for _, o := range everySetting(rule) {
			expect(t, o.Adjust([]finding.Finding{{Rule: rule, Severity: finding.Error, Preexisting: true}}), "error "+rule)
		}
	}
	expect(t, check(t, parseFiles(t), lint.Options{Ignore: []lint.Ignore{{}}}), "error empty-catalog ~ No setting")
}

func TestVerdictsCanBeOverruled(t *testing.T) {
	unquoted := parse(t, "s: 1.0.0"+bundle("1.0.0", "olm.maxOpenShiftVersion: 4.10"))
	expect(t, check(t, unquoted, lint.Options{Severities: map[string]finding.Severity{"changed-scalar": finding.Note}}), "note changed-scalar 1.0.0")
	for rule := range strings.FieldsSeq(`stranded downgrade cycle mistyped-edge invalid-name duplicate-property invalid-dependency
		package-removed channel-removed unpinned-image bundle-validator orphan-csv`) {
		f := finding.Finding{Rule: rule, Severity: finding.Error}
		expect(t, lint.Options{Ignore: []lint.Ignore{{Rule: rule}}}.Adjust([]finding.Finding{f}))
		f.Preexisting = true
		expect(t, lint.Options{}.Adjust([]finding.Finding{f}), "note "+rule+" ~ (pre-existing error)")
	}
}

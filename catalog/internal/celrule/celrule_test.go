package celrule

import (
	"fmt"
	"strings"
	"testing"

	"github.com/operator-framework/api/pkg/constraints"
)

// bundle returns the properties of a bundle that provides some APIs.
func bundle(apis int) []map[string]any {
	all := []map[string]any{
		{"type": "olm.package", "value": map[string]any{"packageName": "db", "version": "1.2.0"}},
		{"type": "olm.maxOpenShiftVersion", "value": 4.16},
		{"type": "certified", "value": true},
	}
	for i := range apis {
		all = append(all, map[string]any{"type": "olm.gvk", "value": map[string]any{"group": "db.example.com", "version": "v1", "kind": fmt.Sprint("Kind", i)}})
	}
	return all
}

var ordinaryRules = []string{
	`properties.exists(p, p.type == "certified" && p.value)`,
	`properties.exists(p, p.value.kind == 'Kind1')`,
	`properties.all(p, p.value.kind == 'Kind1')`,
	`properties.exists(p, p.type == "olm.package" && semver_compare(p.value.version, "1.1") > 0)`,
	`properties.exists(p, p.type == "olm.package" && semver_compare(p.value.version, "v2") >= 0)`,
	`properties.exists(p, p.type == "olm.maxOpenShiftVersion" && semver_compare(p.value, 4.15) == 1)`,
	`semver_compare("x", "1.0.0") == 0`,
	`properties.filter(p, has(p.value.kind) || true).map(p, p["type"]).size() > 3`,
	`properties.exists_one(p, p.type.matches("^olm[.]pack"))`,
	`matches(properties[0].type, "(")`,
	`(size(properties) > 1 ? properties[0] : {"type": dyn("none")}).type in ["olm.package"]`,
	`properties.exists(p, p.type == "olm.package" && properties.exists(q, q.type == "olm.gvk" && q.value.group.startsWith(p.value.packageName)))`,
	`properties[2].value`,
	`1 +`,
	`"text"`,
	`unknown == 1`,
}

// agreesWithOLM is false if the rule gave up, in which case OLM's code is not run.
func agreesWithOLM(t *testing.T, text string, properties []map[string]any) bool {
	t.Helper()
	ours, err := Compile(text)
	theirs, wantErr := constraints.NewCelEnvironment().Validate(text)
	if (err == nil) != (wantErr == nil) {
		t.Fatalf("%s: got the error %v, and OLM %v", text, err, wantErr)
	}
	if err != nil {
		return true
	}
	got := ours.Holds(NewProperties(properties))
	if ours.GaveUp() {
		return false
	}
	if want, _ := theirs.Evaluate(map[string]any{constraints.PropertiesKey: properties}); got != want {
		t.Errorf("%s is %t, but for OLM %t", text, got, want)
	}
	return true
}

func TestOrdinaryRulesMeanWhatTheyDoToOLM(t *testing.T) {
	for _, text := range ordinaryRules {
		for _, apis := range []int{0, 2, 1000} {
			if !agreesWithOLM(t, text, bundle(apis)) {
				t.Errorf("%s gave up on a bundle of %d APIs", text, apis)
			}
		}
	}
}

func FuzzRule(f *testing.F) {
	for _, text := range ordinaryRules {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) { agreesWithOLM(t, text, bundle(2)) })
}

func TestCostlyRulesGiveUp(t *testing.T) {
	nested := func(depth int, open, core string) string {
		return strings.Repeat(open, depth) + core + strings.Repeat(")", depth)
	}
	for name, text := range map[string]string{
		"nested loops":       nested(12, "[0,1,2,3,4,5,6,7,8,9].exists(a, ", "false"),
		"doubled text":       "[dyn('x')]" + strings.Repeat(".map(a, a + a)", 50) + ".size() == 1",
		"lists of lists":     "[1].all(a, " + nested(15, "[[a,a,a,a,a,a,a,a]].all(a, ", "a == a") + ")",
		"maps of maps":       "[1].all(a, " + nested(25, "[{1:a,2:a,3:a}].all(a, ", "a == a") + ")",
		"regular expression": fmt.Sprintf("%q.matches(%q)", strings.Repeat("a", 50_000), strings.Repeat("a{0,1000}", 50)+"b"),
	} {
		r, err := Compile(text + " || true")
		if err != nil {
			t.Fatal(name, err)
		}
		if r.Holds(NewProperties(bundle(2))) || !r.GaveUp() {
			t.Errorf("%s: the rule did not give up", name)
		}
	}
}

package lint

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"
)

func TestNamesAreJudgedAsKubernetesDoes(t *testing.T) {
	parts := []string{"", "a", "1", "-", ".", "A", "+", "é", "\n", strings.Repeat("a", 126)}
	for _, a := range parts {
		for _, b := range parts {
			for _, c := range parts {
				name := a + b + c
				if got, want := isKubernetesName(name), len(validation.IsDNS1123Subdomain(name)) == 0; got != want {
					t.Errorf("%q: got %v, want %v", name, got, want)
				}
			}
		}
	}
}

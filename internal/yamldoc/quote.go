package yamldoc

import (
	"strconv"
	"strings"

	"go.yaml.in/yaml/v2"
)

// Quoted returns text as it must be written in YAML.
func Quoted(text string) string {
	written, _ := yaml.Marshal(text) // a string cannot fail
	if line := strings.TrimSuffix(string(written), "\n"); !strings.Contains(line, "\n") {
		return line
	}
	return strconv.Quote(text)
}

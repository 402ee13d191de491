package status

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/olmgraph/olmgraph/internal/yamldoc"
)

// pathStep is one step of a probe's path. client-go's JSONPath is not used
// because its errors print the values that it reaches.
type pathStep struct {
	// key is a field of a mapping or, with value, the field by which to pick
	// entries of a list. If it is empty, index picks one.
	key, value string
	index      int
}

var (
	stepField = regexp.MustCompile(`^(?:\.([\w/-]+)|\["([^"]+)"\]|\['([^']+)'\])`)
	stepIndex = regexp.MustCompile(`^\[(\d{1,9})\]`)
	stepPick  = regexp.MustCompile(`^\[(?:([\w-]+)=` + pickValue + `|\?\(@\.([\w-]+) ?== ?` + pickValue + `\))\]`)
)

const pickValue = `(?:"([^"]+)"|'([^']+)'|([^\]"'=()]+))`

// parsePath also takes the same paths as kubectl's JSONPath spells them.
func parsePath(path string) ([]pathStep, error) {
	rest := path
	if strings.HasPrefix(rest, "{") && strings.HasSuffix(rest, "}") {
		rest = rest[1 : len(rest)-1]
	}
	rest = "." + strings.TrimPrefix(rest, ".")
	if !strings.HasPrefix(rest, ".status.") && !strings.HasPrefix(rest, ".status[") {
		return nil, fmt.Errorf("the path must lead to a field under status, as status.phase does, and %q does not", path)
	}
	var steps []pathStep
	for rest != "" {
		var m []string
		if m = stepField.FindStringSubmatch(rest); m != nil {
			steps = append(steps, pathStep{key: cmp.Or(m[1:]...)})
		} else if m = stepIndex.FindStringSubmatch(rest); m != nil {
			index, _ := strconv.Atoi(m[1])
			steps = append(steps, pathStep{index: index})
		} else if m = stepPick.FindStringSubmatch(rest); m != nil {
			steps = append(steps, pathStep{key: cmp.Or(m[1], m[5]), value: cmp.Or(m[2], m[3], m[4], m[6], m[7], m[8])})
		} else {
			return nil, fmt.Errorf("the path cannot be read from %q on; write it as in status.conditions[type=Ready].status", rest)
		}
		rest = rest[len(m[0]):]
	}
	return steps, nil
}

// follow returns the values at the end of a path, nulls aside, and the list
// entries that it went through.
func follow(root yamldoc.Node, path []pathStep) (values, picked []yamldoc.Node) {
	values = []yamldoc.Node{root}
	for _, step := range path {
		var next []yamldoc.Node
		for _, n := range values {
			if step.key != "" && step.value == "" {
				if v := n.Get(step.key); v.Exists() && v.Kind() != yamldoc.Null {
					next = append(next, v)
				}
				continue
			}
			for i, item := range n.Items() {
				if step.key == "" && i == step.index || step.key != "" && item.Get(step.key).Text() == step.value {
					next, picked = append(next, item), append(picked, item)
				}
			}
		}
		values = next
	}
	return values, picked
}

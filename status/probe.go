package status

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Probe says how to tell that an operator's operands are ready. Every object
// that it matches must pass, and there must be at least one.
type Probe struct {
	// Group is empty for the core API group.
	Group, Kind string
	// Name, Namespace and the label Selector narrow the objects. With no
	// Namespace, those in the CSV's target namespaces count.
	Name, Namespace, Selector string
	// Package is that of the operator to report under. If it is empty, that is
	// each operator whose CSV owns the kind or, if none does, every operator.
	Package string
	// Path leads to a scalar, as in status.phase or
	// status.conditions[type=Ready].status. Without one, an operand is judged by
	// the conventions of its kind: a Deployment, StatefulSet or DaemonSet by its
	// rollout, and any other by its Available, Ready, Progressing and Degraded
	// conditions.
	Path string
	// Ready is the value that passes, and Failed are those that waiting will
	// not mend. Values compare as exact text.
	Ready  string
	Failed []string
	// Condition, if set, is the only one that a probe with a Path bears on:
	// Available, Progressing or Degraded. For a Path to the status of an operand's
	// own Progressing or Degraded condition, that one is the default.
	Condition string
}

var (
	probeHead   = regexp.MustCompile(`^([^.:/]*)(?:\.([^:/]*))?(?:/([^/]+?))?:((?:\{?\.?status)(?:[^=\[]|\[[^\]]*\])*|[^=:]*)=(.*)$`)
	probeKind   = regexp.MustCompile(`^([^.:/=]*)(?:\.([^:/=]*))?(?:/([^:/=]+))?$`)
	probeOption = regexp.MustCompile(`,(failed|condition|namespace|selector|package)=`)
	likeOption  = regexp.MustCompile(`,(\w+)=`)
	kindName    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
)

// ParseProbe reads the form KIND.GROUP[/NAME][:PATH=READY], which may be followed
// by ",failed=VALUE" (repeatable), ",condition=", ",namespace=", ",selector=" and
// ",package=".
func ParseProbe(text string) (Probe, error) {
	parts := probeOption.Split(text, -1)
	var p Probe
	if m := probeKind.FindStringSubmatch(parts[0]); m != nil {
		p = Probe{Kind: m[1], Group: m[2], Name: m[3]}
	} else if m := probeHead.FindStringSubmatch(parts[0]); m != nil {
		p = Probe{Kind: m[1], Group: m[2], Name: m[3], Path: m[4], Ready: m[5]}
	} else if m := likeOption.FindStringSubmatch(parts[0]); m != nil {
		return Probe{}, unknownOption(m[1])
	} else {
		return Probe{}, errors.New("a probe is written KIND.GROUP, or KIND.GROUP:PATH=READY as in Widget.example.com:status.phase=Ready")
	}
	for i, option := range probeOption.FindAllStringSubmatch(text, -1) {
		switch value := parts[i+1]; option[1] {
		case "failed":
			p.Failed = append(p.Failed, value)
		case "condition":
			p.Condition = value
		case "namespace":
			p.Namespace = value
		case "selector":
			p.Selector = value
		case "package":
			p.Package = value
		}
	}
	for _, value := range append([]string{p.Ready, p.Condition, p.Namespace, p.Package}, p.Failed...) {
		if m := likeOption.FindStringSubmatch(value); m != nil {
			return Probe{}, unknownOption(m[1])
		}
	}
	return p, p.Validate()
}

func unknownOption(name string) error {
	return fmt.Errorf("%q is no option of a probe; they are failed, condition, namespace, selector and package", name)
}

// Validate says what is wrong with a malformed probe.
func (p Probe) Validate() error {
	_, err := p.compile()
	return err
}

// probe is a Probe with what it has read.
type probe struct {
	Probe
	path     []pathStep
	selector labels.Selector
	readings map[Object]reading
	coverage coverage
	// likely is a kind that was seen, and that the probe may be meant for.
	likely string
	// unserved is true if the cluster has no such kind.
	unserved bool
}

func (p Probe) compile() (*probe, error) {
	switch {
	case p.Kind == "":
		return nil, errors.New("the kind is missing")
	case !kindName.MatchString(p.Kind):
		return nil, fmt.Errorf("%q is not a kind, such as Widget", p.Kind)
	case p.Group != "" && len(validation.IsDNS1123Subdomain(p.Group)) > 0:
		return nil, fmt.Errorf("%q is not an API group, such as example.com; leave out the version", p.Group)
	case p.Namespace != "" && len(validation.IsDNS1123Label(p.Namespace)) > 0:
		return nil, fmt.Errorf("%q is not the name of a namespace", p.Namespace)
	case p.Path == "" && (p.Ready != "" || len(p.Failed) > 0 || p.Condition != ""):
		return nil, errors.New("ready, failed and condition need a path")
	case p.Condition != "" && !slices.Contains(conditionTypes, p.Condition):
		return nil, fmt.Errorf("the condition must be Available, Progressing or Degraded, not %q", p.Condition)
	case p.Path != "" && p.Ready == "":
		return nil, errors.New("the ready value is missing")
	case slices.Contains(p.Failed, p.Ready):
		return nil, fmt.Errorf("%q cannot mean both ready and failed", p.Ready)
	}
	var path []pathStep
	if p.Path != "" {
		var err error
		if path, err = parsePath(p.Path); err != nil {
			return nil, err
		}
	}
	// An operand that says that it is Degraded does not say that it is down.
	for _, t := range []string{Progressing, Degraded} {
		if p.Condition == "" && slices.Equal(path, []pathStep{{key: "status"}, {key: "conditions"}, {key: "type", value: t}, {key: "status"}}) {
			p.Condition = t
		}
	}
	selector, err := labels.Parse(p.Selector)
	if err != nil {
		return nil, fmt.Errorf("%q is not a label selector: %w", p.Selector, err)
	}
	return &probe{Probe: p, path: path, selector: selector, readings: map[Object]reading{}}, nil
}

func (p *probe) matches(kind schema.GroupKind) bool {
	return kind.Group == p.Group && strings.EqualFold(kind.Kind, p.Kind)
}

// subject names the objects that the probe looks for.
func (p *probe) subject() string {
	s := strings.TrimSuffix(p.Kind+"."+p.Group, ".")
	if p.Name != "" {
		s += " named " + p.Name
	}
	if p.Selector != "" {
		s += " with labels " + p.Selector
	}
	return s
}

package status

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/olmgraph/olmgraph/finding"
	"github.com/olmgraph/olmgraph/internal/kube/objects"
	"github.com/olmgraph/olmgraph/internal/yamldoc"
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
	// status.conditions[type=Ready].status.
	Path string
	// Ready is the value that passes, and Failed are those that waiting will
	// not mend. Values compare as exact text.
	Ready  string
	Failed []string
}

var (
	probeHead   = regexp.MustCompile(`^([^.:/]*)(?:\.([^:/]*))?(?:/([^/]+?))?:((?:\{?\.?status)(?:[^=\[]|\[[^\]]*\])*|[^=:]*)=(.*)$`)
	probeOption = regexp.MustCompile(`,(failed|namespace|selector|package)=`)
	likeOption  = regexp.MustCompile(`,(\w+)=`)
	kindName    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
)

// ParseProbe reads the form KIND.GROUP[/NAME]:PATH=READY, which may be followed
// by ",failed=VALUE" (repeatable), ",namespace=", ",selector=" and ",package=".
func ParseProbe(text string) (Probe, error) {
	parts := probeOption.Split(text, -1)
	m := probeHead.FindStringSubmatch(parts[0])
	if m == nil {
		return Probe{}, errors.New("a probe is written KIND.GROUP:PATH=READY, as in Widget.example.com:status.phase=Ready")
	}
	p := Probe{Kind: m[1], Group: m[2], Name: m[3], Path: m[4], Ready: m[5]}
	for i, option := range probeOption.FindAllStringSubmatch(text, -1) {
		switch value := parts[i+1]; option[1] {
		case "failed":
			p.Failed = append(p.Failed, value)
		case "namespace":
			p.Namespace = value
		case "selector":
			p.Selector = value
		case "package":
			p.Package = value
		}
	}
	for _, value := range append([]string{p.Ready, p.Namespace, p.Package}, p.Failed...) {
		if m := likeOption.FindStringSubmatch(value); m != nil {
			return Probe{}, fmt.Errorf("%q is no option of a probe; they are failed, namespace, selector and package", m[1])
		}
	}
	return p, p.Validate()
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

// reading is all that is kept of an operand.
type reading struct {
	pos      finding.Position
	revision uint64
	value    string
	found    bool
	// shape names what the path gave, if that was not one scalar.
	shape string
	stale bool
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
	case p.Ready == "":
		return nil, errors.New("the ready value is missing")
	case slices.Contains(p.Failed, p.Ready):
		return nil, fmt.Errorf("%q cannot mean both ready and failed", p.Ready)
	}
	path, err := parsePath(p.Path)
	if err != nil {
		return nil, err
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

// read takes the probed value from an object of the probe's kind.
func (p *probe) read(o *objects.Object) {
	if p.Name != "" && o.Name != p.Name || !p.selector.Matches(labels.Set(o.Strings("metadata", "labels"))) {
		return
	}
	r := reading{pos: place(o.Pos()), revision: revision(o.Node.Get("metadata", "resourceVersion").Text())}
	values, picked := follow(o.Node, p.path)
	switch {
	case len(values) == 0:
	case len(values) > 1:
		r.shape = "several values"
	case values[0].Kind() == yamldoc.Map:
		r.shape = "a map"
	case values[0].Kind() == yamldoc.List:
		r.shape = "a list"
	default:
		r.value, r.found = values[0].Text(), true
	}
	generation, _ := strconv.ParseInt(o.Node.Get("metadata", "generation").Text(), 10, 64)
	for _, holder := range append(picked, o.Node.Get("status")) {
		if observed, err := strconv.ParseInt(holder.Get("observedGeneration").Text(), 10, 64); err == nil && observed < generation {
			r.stale = true
		}
	}
	if id := (Object{o.Kind, o.Namespace, o.Name}); r.revision >= p.readings[id].revision {
		p.readings[id] = r
	}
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

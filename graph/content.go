package graph

// Content is what resolution needs to know about a bundle beyond its name and
// version. It is an interface so that nothing is parsed until it is asked for.
type Content interface {
	// APIs returns what the bundle provides, repeats included.
	APIs() []API
	// Dependencies returns what OLM v0 must install with it, in the order
	// declared.
	Dependencies() []Dependency
	// Refusals returns the reasons why OLM v1 will not install it, each a
	// clause such as "it has no image".
	Refusals() []string
}

// API is a Kubernetes group, version and kind.
type API struct{ Group, Version, Kind string }

// String returns the API as in "Widget (example.com/v1)".
func (a API) String() string { return a.Kind + " (" + a.Group + "/" + a.Version + ")" }

// Operator is a bundle with the name of its package.
type Operator struct {
	Package string
	Bundle
}

// Dependency is a bundle's demand for some one bundle in its namespace, which
// may be itself.
type Dependency struct {
	// Text describes what is needed, as in "package etcd >=1.0.0". Dependencies
	// with the same text must mean the same.
	Text string
	// Package, if set, is the only package that can meet it.
	Package string
	// API, if set, is what a bundle must provide to meet it.
	API API
	// MetBy reports whether an operator meets it.
	MetBy func(Operator) bool
	// MetByAnyVersion is MetBy with version ranges left out of account.
	MetByAnyVersion func(Operator) bool
	// GaveUp is set if the predicates have a limit on their work. Once it is true,
	// their answers mean nothing.
	GaveUp func() bool
	// Err says why OLM v0 cannot read it. The predicates are then nil.
	Err error
}

// APIs returns what the bundle is known to provide.
func (b Bundle) APIs() []API {
	if b.Content == nil {
		return nil
	}
	return b.Content.APIs()
}

// Dependencies returns what the bundle is known to need under OLM v0.
func (b Bundle) Dependencies() []Dependency {
	if b.Content == nil {
		return nil
	}
	return b.Content.Dependencies()
}

// Refusals returns the known reasons why OLM v1 will not install the bundle.
func (b Bundle) Refusals() []string {
	if b.Content == nil {
		return nil
	}
	return b.Content.Refusals()
}

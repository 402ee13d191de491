// Package conformance holds olmgraph to the programs that it models: OLM v0, OLM v1
// and opm. It has only tests, and is a module of its own so that users
// of the library do not depend on OLM.
//
// The random tests are seeded. Pass -rapid.seed and -rapid.checks to try other
// catalogs or more of them.
package conformance

// Package ci tests what olmgraph offers to CI systems: the GitHub Action, the
// pre-commit hook, the recipes in docs/ci.md and the SARIF format.
package ci

// Package browser tests the page that olmgraph graph writes, in headless
// Chromium, which must be on PATH:
//
//	go test -tags browser ./browser/
package browser

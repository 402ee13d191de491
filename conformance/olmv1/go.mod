// Go lets a package import the internal packages of operator-controller only if
// its path lies under that module's. The conformance module, which alone uses
// this one, chooses all other versions.
module github.com/operator-framework/operator-controller/olmv1

go 1.26.3

require github.com/operator-framework/operator-controller v1.11.0

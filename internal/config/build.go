package config

// BuildSettings are the keys that build reads.
type BuildSettings struct{}

func (*BuildSettings) checkBuild(*checker) {}

package config

// StatusSettings are the keys that status reads.
type StatusSettings struct{}

func (*StatusSettings) checkStatus(*checker) {}

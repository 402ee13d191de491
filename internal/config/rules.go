package config

// RuleSettings are the keys that validate reads.
type RuleSettings struct{}

func (*RuleSettings) checkRules(*checker) {}
